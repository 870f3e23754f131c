// The layers of the material texture.
const int GRASS = 0, STONES = 1, ROCK = 2, SNOW = 3;
