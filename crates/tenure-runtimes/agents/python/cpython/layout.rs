//! Where the fields that differ between versions are, in bytes, as each version's headers have them
//! for 64-bit builds with the interpreter's lock. They do not move within a minor version.

pub struct Layout {
    /// From a thread to its innermost frame: an offset, and another if there is a step between.
    pub top_frame: (usize, Option<usize>),
    pub thread_id: usize,
    pub frame: FrameLayout,
    pub code: CodeLayout,
    /// A generator's frame, which is a part of it from 3.11 on.
    pub generator_frame: usize,
    pub generator_name: usize,
    pub type_name: usize,
    /// The keys that a class's instances share. Zero if they always have a dictionary.
    pub shared_keys: usize,
    /// The headers of a string that is ASCII, and of any other.
    pub string_headers: [usize; 2],
    pub tuple_items: usize,
    /// From the youngest generation to that of frozen objects.
    pub frozen_generation: usize,
    /// An exception's traceback, context and cause follow one another.
    pub exception_traceback: usize,
}

pub struct FrameLayout {
    pub previous: usize,
    pub code: usize,
    /// A pointer into the code, or in 3.10 the number of an instruction.
    pub instruction: usize,
    /// Zero if every frame runs Python code.
    pub owner: usize,
    pub locals: usize,
}

pub struct CodeLayout {
    pub constants: usize,
    pub names: usize,
    /// The names of all of its variables. In 3.10 those of cells and free ones follow in two more tuples.
    pub variables: usize,
    pub file: usize,
    pub name: usize,
    pub first_line: usize,
    pub flags: usize,
    /// Zero if they are an object of their own.
    pub instructions: usize,
}

const PYTHON_310: Layout = Layout {
    top_frame: (24, None),
    thread_id: 176,
    frame: FrameLayout { previous: 24, code: 32, instruction: 96, owner: 0, locals: 352 },
    code: CodeLayout {
        constants: 56,
        names: 64,
        variables: 72,
        file: 104,
        name: 112,
        first_line: 40,
        flags: 36,
        instructions: 0,
    },
    generator_frame: 16,
    generator_name: 48,
    type_name: 864,
    shared_keys: 0,
    string_headers: [48, 72],
    tuple_items: 24,
    frozen_generation: 80,
    exception_traceback: 32,
};

const PYTHON_311: Layout = Layout {
    top_frame: (56, Some(8)),
    thread_id: 152,
    frame: FrameLayout { previous: 48, code: 32, instruction: 56, owner: 69, locals: 72 },
    code: CodeLayout {
        constants: 24,
        names: 32,
        variables: 96,
        file: 112,
        name: 128,
        first_line: 72,
        flags: 48,
        instructions: 184,
    },
    generator_frame: 80,
    generator_name: 40,
    shared_keys: 872,
    exception_traceback: 40,
    ..PYTHON_310
};

const PYTHON_312: Layout = Layout {
    top_frame: (56, Some(0)),
    thread_id: 136,
    frame: FrameLayout { previous: 8, code: 0, instruction: 56, owner: 70, locals: 72 },
    code: CodeLayout { first_line: 68, instructions: 192, ..PYTHON_311.code },
    generator_frame: 72,
    generator_name: 32,
    type_name: 872,
    shared_keys: 880,
    string_headers: [40, 56],
    ..PYTHON_311
};

const PYTHON_313: Layout = Layout {
    top_frame: (72, None),
    thread_id: 152,
    code: CodeLayout { instructions: 200, ..PYTHON_312.code },
    ..PYTHON_312
};

const PYTHON_314: Layout = Layout {
    frame: FrameLayout { owner: 74, locals: 80, ..PYTHON_313.frame },
    code: CodeLayout { instructions: 208, ..PYTHON_313.code },
    tuple_items: 32,
    frozen_generation: 72,
    ..PYTHON_313
};

impl Layout {
    pub fn of(minor: u32) -> Option<&'static Self> {
        const ALL: [Layout; 5] = [PYTHON_310, PYTHON_311, PYTHON_312, PYTHON_313, PYTHON_314];
        ALL.get(minor.checked_sub(10)? as usize)
    }
}
