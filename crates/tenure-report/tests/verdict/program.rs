//! Seeded programs, as the cohorts of objects that they make and how long each lives.

/// The work is cut into this many steps.
pub const STEPS: usize = 400;
const FOREVER: usize = usize::MAX;

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    /// From 0 up to 1.
    pub fn unit(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Every order of magnitude between the two is as likely.
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low * (high / low).powf(self.unit())
    }

    pub fn chance(&mut self, of: f64) -> bool {
        self.unit() < of
    }

    fn steps(&mut self, low: f64, high: f64) -> usize {
        (self.between(low, high) * STEPS as f64).ceil() as usize
    }
}

#[derive(Clone, Copy)]
pub struct Cohort {
    pub born: usize,
    pub dies: usize,
    pub bytes: f64,
    /// Each part of a program allocates at a site of its own.
    pub site: usize,
}

#[derive(Clone, Default)]
pub struct Program {
    pub cohorts: Vec<Cohort>,
    pub sites: usize,
    /// What it is made of, for a failure's message.
    pub parts: Vec<&'static str>,
}

impl Program {
    /// Data that is loaded at the start, and some of all that a healthy program may do besides.
    pub fn healthy(random: &mut Random) -> Self {
        let (heap, start_up) = (random.between(20e6, 400e6), random.steps(0.01, 0.15));
        let mut program = Self::default();
        program.add("data", 0..start_up, |_| (heap / start_up as f64, FOREVER));
        // Compilers add less and less.
        let code = random.between(0.2e6, 1.5e6);
        program.add("warm-up", 0..STEPS, |at| (code * 20.0 / (20.0 + at as f64).powi(2), FOREVER));
        let in_flight = random.between(10e3, 200e3);
        program.add("requests", 0..STEPS, |at| (in_flight * random.unit(), at + 1));
        if random.chance(0.4) {
            let (size, full) = (heap * random.between(0.05, 2.0), random.steps(0.05, 0.6));
            program.add("cache", 0..STEPS, |at| (size / full as f64, at + full));
        }
        if random.chance(0.25) {
            let (size, length) = (heap * random.between(0.02, 1.0), random.steps(0.01, 0.17));
            program
                .add("batches", 0..STEPS, |at| (size / length as f64, (at / length + 1) * length));
        }
        if random.chance(0.25) {
            let size = heap * random.between(0.05, 1.0);
            let burst = |at| (if random.chance(0.03) { size } else { 0.0 }, at + 3);
            program.add("bursts", 0..STEPS, burst);
        }
        if random.chance(0.2) {
            let (size, at) = (heap * random.between(0.01, 0.3), random.steps(0.1, 0.6));
            program.add("lazy loading", at..at + 2, |_| (size / 2.0, FOREVER));
        }
        program
    }

    /// Adds this share of the heap over all of the work, evenly or in steps.
    pub fn leaking(mut self, share: f64, random: &mut Random) -> Self {
        let mean = self.live()[STEPS / 2..STEPS].iter().sum::<f64>() / (STEPS / 2) as f64;
        let every = if random.chance(0.2) { random.steps(0.02, 0.1) } else { 1 };
        let bytes = share * mean * every as f64 / STEPS as f64;
        self.add("leak", 0..STEPS, |at| (if at % every == 0 { bytes } else { 0.0 }, FOREVER));
        self
    }

    /// All that it made after its start-up goes at its end.
    pub fn shutting_down(mut self) -> Self {
        self.cohorts
            .iter_mut()
            .filter(|it| it.site > 0)
            .for_each(|it| it.dies = it.dies.min(STEPS));
        self
    }

    /// `cohort` gives the bytes that are born at a step, and the step at which they die.
    pub fn add(
        &mut self,
        part: &'static str,
        steps: std::ops::Range<usize>,
        mut cohort: impl FnMut(usize) -> (f64, usize),
    ) {
        for born in steps {
            let (bytes, dies) = cohort(born);
            self.cohorts.push(Cohort { born, dies, bytes, site: self.sites });
        }
        self.sites += 1;
        self.parts.push(part);
    }

    /// At each step, and at the end.
    pub fn live(&self) -> Vec<f64> {
        let mut sizes = vec![0.0; STEPS + 2];
        for cohort in &self.cohorts {
            sizes[cohort.born] += cohort.bytes;
            sizes[cohort.dies.min(STEPS + 1)] -= cohort.bytes;
        }
        (1..=STEPS).for_each(|step| sizes[step] += sizes[step - 1]);
        sizes
    }
}
