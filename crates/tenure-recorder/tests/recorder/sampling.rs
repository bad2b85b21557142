//! Sampled births stand for the truth.

use tenure_recorder::*;
use tenure_recording::ObjectEvent;

use crate::support::{options, start};

#[test]
fn estimates_are_unbiased_for_every_size_even_in_step_with_the_interval() {
    // One round is exactly four intervals, which would fool a fixed stride.
    const SIZES: [u64; 4] = [16, 240, 768, 3072];
    const ROUNDS: u64 = 400_000;
    let (mut recorder, file) = start(options(Level::Sampled { interval: 1024 }));
    let classes = SIZES.map(|size| recorder.class(Class::new(size.to_string())));
    for _ in 0..ROUNDS {
        for (size, class) in SIZES.into_iter().zip(classes) {
            if recorder.sample(size) {
                let object = recorder.birth(class, size, StackId::EMPTY);
                recorder.free(object);
            }
        }
    }
    let sampled = recorder.finish().unwrap().objects;
    assert!(sampled < 2 * ROUNDS, "{sampled} of {} were sampled", 4 * ROUNDS);

    let mut estimates = [0; 4];
    for event in file.read().objects {
        if let ObjectEvent::Birth { class, weight, .. } = event {
            estimates[class.index()] += u64::from(weight);
        }
    }
    // The rarest size has about 6,200 samples, so three standard errors are 3.8%.
    for estimate in estimates {
        assert!(estimate.abs_diff(ROUNDS) < ROUNDS * 38 / 1000, "{estimates:?}");
    }
}
