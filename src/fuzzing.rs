//! A mutation fuzzer for the tests of every parser.
//!
//! It runs the same few cases each time. `TIMBERLINE_FUZZ_SECONDS` makes it run other cases for that long, and
//! `TIMBERLINE_FUZZ_FILES` names a folder of more files to start from.

use std::collections::{BTreeMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs};

use anyhow::Result;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// A name, by which a parser may choose the format, and the bytes.
pub type Sample = (String, Vec<u8>);

const MAX_SAMPLE_BYTES: u64 = 100_000;
const TOO_SLOW: Duration = Duration::from_secs(10);
const WORDS: &[&str] = &[
    "0",
    "1",
    "3",
    "-1",
    "-0",
    "255",
    "65536",
    "1e9",
    "1e38",
    "-1e38",
    "1e308",
    "1e-44",
    "nan",
    "inf",
    "2147483647",
    "4294967295",
    "18446744073709551615",
    "",
    "\"",
    "é",
    "[]",
    "{}",
    "null",
    "\n",
    ",",
    ";",
    "\t",
];
/// In both byte orders: the ends of integers' ranges, as they are and as postcard writes them; NaN, infinity, huge floats.
const PATTERNS: &[&[u8]] = &[
    &[0],
    &[1],
    &[0x7f],
    &[0x80],
    &[0xff],
    &[0; 4],
    &[0xff; 4],
    &[0xff, 0xff, 0xff, 0x7f],
    &[0xff, 0xff, 0xff, 0xff, 0x0f],
    &[0xfe, 0xff, 0xff, 0xff, 0x0f],
    &[0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01],
    &[0, 0, 0xc0, 0x7f],
    &[0, 0, 0x80, 0x7f],
    &[0xff, 0xff, 0x7f, 0x7f],
    &[0xef, 0x7f],
];

/// Gives `read` damaged copies of the `samples`, which it must accept or refuse without a panic. A copy that gets a
/// new sort of error has reached new code, and becomes a sample itself.
pub fn fuzz<Name: Into<String>, Bytes: Into<Vec<u8>>>(
    cases: usize,
    samples: impl IntoIterator<Item = (Name, Bytes)>,
    mut read: impl FnMut(&str, &[u8]) -> Result<()>,
) {
    let mut samples: Vec<Sample> = Vec::from_iter(samples.into_iter().map(|(name, bytes)| (name.into(), bytes.into())));
    let (long, start) = (long_run(), Instant::now());
    let seed = long.map_or(0, |_| SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos());
    let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(2));
    let (mut errors, mut findings, mut counts) = (HashSet::new(), BTreeMap::new(), [0; 2]);
    // A long run leaves its findings here, and the case that has killed the process, if one does.
    let (mut folder, first) = (tempfile::Builder::new().prefix("timberline-fuzz").tempdir().unwrap(), samples.len());
    for _ in (0..).take_while(|&case| long.map_or(case < cases, |long| start.elapsed() < long)) {
        let among = if rng.random() { first } else { samples.len() };
        let (name, mut bytes) = samples[rng.random_range(..among)].clone();
        for _ in 0..=rng.random_range(0..8u8).saturating_sub(4) {
            mutate(&mut bytes, &mut rng);
        }
        if long.is_some() {
            fs::write(folder.path().join(&name), &bytes).unwrap();
        }
        let began = Instant::now();
        let finding = match catch_unwind(AssertUnwindSafe(|| read(&name, &bytes))) {
            Err(panic) => {
                let message = panic.downcast_ref::<String>().map(String::as_str);
                message.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic").to_owned()
            }
            Ok(_) if long.is_some() && began.elapsed() > TOO_SLOW => format!("{name} is too slow"),
            Ok(outcome) => {
                counts[usize::from(outcome.is_err())] += 1;
                if outcome.is_err_and(|error| errors.insert(sort_of(&error.root_cause().to_string()))) {
                    samples.push((name, bytes));
                }
                continue;
            }
        };
        findings.entry(sort_of(&finding)).or_insert((finding, name, bytes));
    }
    println!("{} accepted, {} refused, in {} ways", counts[0], counts[1], errors.len());
    for (number, (finding, name, bytes)) in findings.values().enumerate() {
        let file = folder.path().join(format!("{number}-{name}"));
        fs::write(&file, bytes).unwrap();
        println!("{}: {finding}", file.display());
    }
    folder.disable_cleanup(long.is_some() && !findings.is_empty());
    assert!(findings.is_empty(), "there are {} findings", findings.len());
    assert!(counts[1] > 0, "nothing was refused, so the damage does not reach the parser");
}

/// For a parser of text.
pub fn fuzz_text<T>(cases: usize, name: &str, samples: &[&str], mut parse: impl FnMut(&str) -> Result<T>) {
    for sample in samples {
        parse(sample).map(drop).unwrap();
    }
    fuzz(cases, samples.iter().map(|text| (name, *text)), |_, bytes| parse(&String::from_utf8_lossy(bytes)).map(drop));
}

/// The small files in `TIMBERLINE_FUZZ_FILES` that have one of these extensions.
pub fn more_files(extensions: &[&str]) -> Vec<Sample> {
    fn under(path: &Path, extensions: &[&str]) -> Vec<Sample> {
        if path.is_dir() {
            return fs::read_dir(path).unwrap().flat_map(|entry| under(&entry.unwrap().path(), extensions)).collect();
        }
        let is_wanted = path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)));
        let is_small = path.metadata().unwrap().len() <= MAX_SAMPLE_BYTES;
        let sample = || (path.file_name().unwrap().to_string_lossy().into(), fs::read(path).unwrap());
        Vec::from_iter((is_wanted && is_small).then(sample))
    }
    env::var_os("TIMBERLINE_FUZZ_FILES").map_or(Vec::new(), |folder| under(folder.as_ref(), extensions))
}

fn long_run() -> Option<Duration> {
    env::var("TIMBERLINE_FUZZ_SECONDS").ok().map(|seconds| Duration::from_secs(seconds.parse().unwrap()))
}

/// A message without the paths, numbers and quotations that differ from case to case.
fn sort_of(message: &str) -> String {
    let words = message.split(['"', '`', '\'']).step_by(2).flat_map(str::split_whitespace);
    words.filter(|word| !word.contains('/')).flat_map(str::chars).filter(char::is_ascii_alphabetic).take(40).collect()
}

fn mutate(bytes: &mut Vec<u8>, rng: &mut TestRng) {
    // Headers lie near the start or the end.
    let reach = bytes.len() >> rng.random_range(0..12u32).saturating_sub(5);
    let from_an_end = rng.random_range(..=reach);
    let at = if rng.random() { from_an_end } else { bytes.len() - from_an_end };
    let up_to = |length: usize| at..bytes.len().min(at + length);
    let find = |from: usize, is_it: &dyn Fn(&u8) -> bool| {
        bytes[from..].iter().position(is_it).map_or(bytes.len(), |offset| from + offset)
    };
    let (old, new): (_, Vec<u8>) = match rng.random_range(0..16) {
        0 => (at..bytes.len(), Vec::new()),
        1 => (up_to(rng.random_range(1..30)), Vec::new()),
        2 => (up_to(1), vec![rng.random()]),
        3 => (up_to(1), bytes[up_to(1)].iter().map(|byte| byte ^ (1 << rng.random_range(0..8))).collect()),
        4 => (up_to(1), bytes[up_to(1)].iter().map(|byte| byte.wrapping_add_signed(rng.random_range(-2..3))).collect()),
        5..=8 => {
            let mut pattern = PATTERNS[rng.random_range(..PATTERNS.len())].to_vec();
            if rng.random_ratio(1, 4) {
                pattern.reverse();
            }
            (up_to(if rng.random_ratio(1, 4) { 1 } else { pattern.len() }), pattern)
        }
        9..=13 => {
            let start = find(at, &u8::is_ascii_digit);
            let end = find(start, &|byte| !byte.is_ascii_digit() && *byte != b'.');
            (start..end, WORDS[rng.random_range(..WORDS.len())].into())
        }
        _ => {
            // One line takes the place of another, or joins it.
            let line = |from: usize| {
                let start = find(from, &|byte| *byte == b'\n');
                start..find(bytes.len().min(start + 1), &|byte| *byte == b'\n')
            };
            let (old, new) = (line(at), bytes[line(rng.random_range(..=bytes.len()))].to_vec());
            (if rng.random() { old } else { old.start..old.start }, new)
        }
    };
    bytes.splice(old, new);
}

#[test]
#[should_panic(expected = "findings")]
fn it_finds_a_fault_that_lies_behind_a_check() {
    fuzz_text(2000, "a.txt", &["size 2, index 1"], |text| {
        let numbers = Vec::from_iter(text.split([' ', ',']).filter_map(|word| word.parse::<usize>().ok()));
        anyhow::ensure!(numbers.len() == 2 && numbers[0] < 9, "no size");
        Ok(vec![0; numbers[0]][numbers[1]])
    });
}
