//! The lesser and greater of two numbers, for loops that must be fast.
//!
//! `f32::min` and `f32::max` look out for NaN on both sides. These ignore only a second one, and are one instruction.

pub fn lesser(a: f32, b: f32) -> f32 {
    if b < a { b } else { a }
}

pub fn greater(a: f32, b: f32) -> f32 {
    if b > a { b } else { a }
}
