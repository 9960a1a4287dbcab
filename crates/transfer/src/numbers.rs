//! Small sums and seeds that several methods share.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// Random numbers for one purpose, unrelated to those for any other.
pub(crate) fn random_for(purpose: &str, seed: u64) -> ChaCha8Rng {
    let mut key = [0; 32];
    let bytes = seed.to_le_bytes().into_iter().chain(purpose.bytes());
    bytes.enumerate().for_each(|(index, byte)| key[index % 32] ^= byte);
    ChaCha8Rng::from_seed(key)
}

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, n), x| (sum + x, n + 1.0));
    sum / count
}

/// The index of the least value.
pub(crate) fn lowest(values: impl IntoIterator<Item = f64>) -> usize {
    values.into_iter().enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |least| least.0)
}

pub(crate) fn dot<'a>(weights: &[f64], values: impl IntoIterator<Item = &'a f64>) -> f64 {
    weights.iter().zip(values).map(|(weight, value)| weight * value).sum()
}
