//! Corrects the live samples by the live size, which V8 knows exactly.
//!
//! Both say how much has been added to the heap, each with an error of its own. Their difference is
//! shared out by variance, so a sample that is its whole object stays as it is.

/// The heap at the start includes some garbage, and other threads allocate unsampled.
const UNCERTAIN_BYTES: f64 = 1e6;
const UNCERTAIN_SHARE: f64 = 0.02;
/// A difference of more standard deviations is no accident of sampling.
const PLAUSIBLE: f64 = 4.0;

/// `added` is the live size less the heap's size when the sampler started.
pub fn calibrate(samples: &mut [u64], interval: u64, added: u64) {
    let variance =
        |bytes: u64| (bytes as f64).powi(2) * (1.0 - bytes as f64 / interval as f64).exp().min(1.0);
    let uncertainty = UNCERTAIN_BYTES + UNCERTAIN_SHARE * added as f64;
    let whole =
        samples.iter().map(|&bytes| variance(bytes)).sum::<f64>() + uncertainty * uncertainty;
    let difference = added as f64 - samples.iter().sum::<u64>() as f64;
    if difference.abs() <= PLAUSIBLE * whole.sqrt() {
        for bytes in samples {
            *bytes = (*bytes as f64 + difference * variance(*bytes) / whole).max(1.0) as u64;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::calibrate;

    const INTERVAL: u64 = 250_000;

    #[test]
    fn unlucky_samples_are_corrected_and_large_objects_are_not() {
        let mut samples = [vec![INTERVAL; 130], vec![8_000_000]].concat();
        calibrate(&mut samples, INTERVAL, 48_000_000);
        assert!(samples.pop().unwrap().abs_diff(8_000_000) < 100);
        // From 32.5 MB, most of the way to 40.
        assert!((37_000_000..40_000_000).contains(&samples.iter().sum::<u64>()));
    }

    #[test]
    fn memory_that_the_sampler_never_saw_is_not_blamed_on_its_samples() {
        let mut samples = [INTERVAL; 10];
        calibrate(&mut samples, INTERVAL, 50_000_000);
        assert_eq!(samples, [INTERVAL; 10]);
    }
}
