//! The copy's table of strings. It is built afresh, in the order of use, since the place of a text
//! in the original tells which string, or which character, had it.

use std::borrow::Cow;

use tenure_heap::{Column, MASK, NameKind, Texts, Workspace};

use crate::Result;
use crate::redaction::{CodeNames, Copier, keeps_key, stand_in, without_keys};
use crate::v8::snapshot::code::Naming;
use crate::v8::snapshot::view::View;

/// What a string is used for, which decides what becomes of it.
#[derive(Clone, Copy)]
pub enum Role {
    Name(Naming),
    /// The labels of edges. A key is a name of that kind.
    Variable,
    Internal,
}

pub const EMPTY: u32 = 0;
const MASKED: u32 = 1;

pub struct Strings<'a> {
    workspace: &'a Workspace,
    view: View<'a>,
    code: &'a dyn CodeNames,
    all_keys: bool,
    is_ours: bool,
    texts: Texts,
    /// For each role and each of the original's strings, its index here, or zero.
    by_role: Vec<Column<u32>>,
    /// The same for the numbers of slots.
    by_number: Column<u32>,
    /// How many names have stand-ins.
    pub replaced: u64,
}

impl<'a> Strings<'a> {
    pub fn new(
        workspace: &'a Workspace,
        view: View<'a>,
        code: &'a dyn CodeNames,
        [all_keys, is_ours]: [bool; 2],
    ) -> Result<Self> {
        let mut texts = Texts::new(workspace)?;
        texts.push(workspace, b"")?;
        texts.push(workspace, &[MASK])?;
        let by_role = (0..7).map(|_| Column::new(workspace, view.strings.count()));
        let by_role = by_role.collect::<tenure_heap::Result<_>>()?;
        let by_number = Column::new(workspace, view.edge_kinds.len())?;
        Ok(Self {
            workspace,
            view,
            code,
            all_keys,
            is_ours,
            texts,
            by_role,
            by_number,
            replaced: 0,
        })
    }

    /// The index in the copy of what is left of the original's string.
    pub fn index(&mut self, role: Role, string: u32) -> Result<u32> {
        // An empty string gives nothing away, and shows that a concatenation is flat.
        if self.view.strings.get(string).is_none_or(<[u8]>::is_empty) {
            return Ok(EMPTY);
        }
        let column = match role {
            Role::Name(Naming::Value) => return Ok(MASKED),
            Role::Name(Naming::Program(kind)) => kind as usize,
            Role::Name(Naming::MadeUp) => 4,
            Role::Variable => 5,
            Role::Internal => 6,
        };
        if self.by_role[column][string as usize] == 0 {
            let text = self.view.string(string);
            let left = self.judge(role, &text);
            self.by_role[column][string as usize] = self.add(&left)?;
        }
        Ok(self.by_role[column][string as usize])
    }

    /// `number` is less than the count of edges.
    pub fn number(&mut self, number: usize) -> Result<u32> {
        if self.by_number[number] == 0 {
            self.by_number[number] = self.add(&number.to_string())?;
        }
        Ok(self.by_number[number])
    }

    pub fn add(&mut self, text: &str) -> Result<u32> {
        self.texts.push(self.workspace, text.as_bytes())?;
        Ok(self.texts.count() as u32 - 1)
    }

    fn judge<'t>(&mut self, role: Role, text: &'t str) -> Cow<'t, str> {
        let key =
            |all_keys| (NameKind::Key, keeps_key(self.code, text, all_keys).then(|| text.into()));
        let (kind, kept) = match role {
            Role::Name(Naming::Program(NameKind::Key)) => key(self.all_keys),
            Role::Variable => key(false),
            Role::Name(Naming::Program(kind)) => (kind, self.code.keep(kind, text)),
            Role::Name(_) => return self.code.made_up(text),
            Role::Internal => return text.into(),
        };
        match kept {
            Some(class) if kind == NameKind::Class && self.is_ours && self.all_keys => {
                without_keys(class)
            }
            Some(kept) => kept,
            None => {
                self.replaced += 1;
                stand_in(kind, self.replaced).into()
            }
        }
    }

    pub fn write(&self, out: &mut Copier) -> Result<()> {
        for at in 0..self.texts.count() as u32 {
            let text = String::from_utf8_lossy(self.texts.get(at).unwrap_or_default());
            out.put(if at == 0 { b"[" } else { b",\n" })?;
            out.put(serde_json::Value::from(text).to_string().as_bytes())?;
        }
        out.put(b"]")
    }
}
