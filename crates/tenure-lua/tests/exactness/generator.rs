//! Writes random Lua programs that mutate a heap.
//!
//! Values have no fixed type, so many statements raise errors. That is wanted: each call from the
//! main loop is protected, and unwinding drops references too.

use fastrand::Rng;

const PRELUDE: &str = "
local fuel, pool = 0, { {}, {}, {}, {} }
local function T(v) return type(v) == 'table' and v or pool[fuel % 4 + 1] end
local function call(f, ...)
  fuel = fuel - 1
  if fuel < 0 then return end
  if type(f) == 'function' then return f(...) end
  if type(f) == 'thread' then return select(2, coroutine.resume(f, ...)) end
  return ...
end
local Magic = {
  __add = function(a, b) return { a, b } end,
  __index = function(_, k) return { k } end,
  __close = function(self) rawset(self, 1, {}) end,
}
local Mortal = { __gc = function(self) if fuel % 3 == 0 then saved = self else self[2] = {} end end }
local Modes = { { __mode = 'k' }, { __mode = 'v' }, { __mode = 'kv' } }
";

/// The parts of the language in which reachability depends on when the collector runs.
#[derive(Clone, Copy, Default)]
pub struct Features {
    /// They run with the caller's dead registers on the stack, unless a collection cleared those.
    pub metamethods: bool,
    pub finalizers: bool,
    pub weak_tables: bool,
}

pub fn program(seed: u64, features: Features) -> String {
    let mut generator = Generator { random: Rng::with_seed(seed), features, scope: 4 };
    let actions: Vec<_> = (0..8).map(|_| generator.function(0)).collect();
    format!(
        "{PRELUDE}local v0, v1, v2, v3 = {{}}, {{}}, {{}}, {{}}
local actions = {{\n{}\n}}
for step = 1, 160 do
  fuel = 12
  pcall(actions[(step * 5 + step // 8) % 8 + 1], v0, pool[step % 4 + 1], {{}})
  if step % 16 == 0 then pool[step // 16 % 4 + 1] = {{}} end
end",
        actions.join(",\n")
    )
}

struct Generator {
    random: Rng,
    features: Features,
    /// The variables in scope are `v0` up to this.
    scope: usize,
}

impl Generator {
    fn variable(&mut self) -> String {
        format!("v{}", self.random.usize(..self.scope))
    }

    fn declare(&mut self) -> String {
        self.scope += 1;
        format!("v{}", self.scope - 1)
    }

    fn key(&mut self) -> String {
        match self.random.u8(..6) {
            0 | 1 => self.random.u8(1..4).to_string(),
            2 | 3 => format!("'{}'", self.random.char('a'..='c')),
            4 => format!("('key'):rep({}) .. fuel % 2", self.random.choice([1, 20]).unwrap()),
            _ => format!("T({})", self.variable()),
        }
    }

    fn function(&mut self, depth: u8) -> String {
        let outer = self.scope;
        let (parameter, body) = (self.declare(), self.statements(depth));
        let result = match self.random.u8(..3) {
            0 => format!("call({}, ...)", self.variable()),
            _ => self.value(depth + 1),
        };
        self.scope = outer;
        format!("function({parameter}, ...)\n{body}return {result}\nend")
    }

    fn statements(&mut self, depth: u8) -> String {
        (0..self.random.u8(2..8 - depth.min(4)))
            .map(|_| self.statement(depth + 1) + ";\n")
            .collect()
    }

    fn value(&mut self, depth: u8) -> String {
        let (inner, v) = (depth + 1, self.variable());
        match self.random.u8(..if depth > 3 { 8 } else { 20 }) {
            0 | 1 => v,
            2 | 3 => "{}".into(),
            4 => "nil".into(),
            5 | 6 => format!("T({v})[{}]", self.key()),
            7 => format!("'s' .. fuel % {}", self.random.u8(2..9)),
            8 | 9 => format!("{{ {}, a = {}, ... }}", self.value(inner), self.value(inner)),
            10 => self.function(inner),
            11 => format!("coroutine.create({})", self.function(inner)),
            12 | 13 => format!("call({v}, {})", self.value(inner)),
            14 if self.features.metamethods => {
                format!("setmetatable({{ {v} }}, Magic) + {}", self.variable())
            }
            15 => format!("select(2, pcall({}, {v}))", self.function(inner)),
            16 if self.features.finalizers => format!("setmetatable({{ {v} }}, Mortal)"),
            17 | 18 if self.features.weak_tables => {
                let (key, mode) = (self.key(), self.random.u8(1..4));
                format!("setmetatable({{ {v}, [{key}] = {{ {{}} }} }}, Modes[{mode}])")
            }
            _ => format!("coroutine.isyieldable() and coroutine.yield({v}) or saved"),
        }
    }

    fn statement(&mut self, depth: u8) -> String {
        let (value, v) = (self.value(depth), self.variable());
        match self.random.u8(..if depth > 3 { 9 } else { 20 }) {
            0..3 => format!("{v} = {value}"),
            3..7 => format!("T({v})[{}] = {value}", self.key()),
            7 | 8 => format!("local {} = {value}", self.declare()),
            9 => {
                let outer = self.scope;
                let body = self.statements(depth);
                self.scope = outer;
                format!("for _ = 1, 2 do\n{body}end")
            }
            10 if self.features.metamethods => {
                format!("local _ <close> = setmetatable({{ {value} }}, Magic)")
            }
            11 => format!("if fuel % 5 == 0 then error({{ {value} }}) end"),
            // Not `table.insert`: the length of a table with holes differs from run to run.
            12 => format!("table.move({{ {value} }}, 1, 2, 2, T({v}))"),
            13 => format!("setmetatable(T({v}), fuel % 2 == 0 and {{ {value} }} or nil)"),
            14 => format!("if type({v}) == 'thread' then pcall(coroutine.close, {v}) end"),
            15 if self.features.weak_tables => format!("{v}, {} = next(T({v}))", self.variable()),
            16 if self.features.weak_tables => {
                format!("setmetatable(T({v}), Modes[{}])", self.random.u8(1..4))
            }
            17 if self.features.weak_tables => {
                format!(
                    "Modes[3].__mode = ({{ 'k', 'v', 'kv' }})[fuel % 4 + {}]",
                    self.random.u8(..2)
                )
            }
            18 if self.features.finalizers => "collectgarbage('step')".into(),
            _ => format!("call({v}, {value})"),
        }
    }
}
