/// What a reader has to say about a dump as a whole.
#[derive(Clone, Debug, Default)]
pub struct About {
    /// The format, for people.
    pub format: &'static str,
    pub id_style: IdStyle,
    /// Bytes that the runtime counts in its heap but gives to no object.
    pub unattributed_bytes: u64,
    /// At least this much of the runtime's own figure for its heap was left out as the agent's.
    pub agent_bytes: u64,
    /// Choices that the reader made, which bear on the figures.
    pub notes: Vec<String>,
    /// What is missing, if the dump was cut off.
    pub damage: Option<String>,
    /// The runtime writes its dumps without collecting first.
    pub is_uncollected: bool,
    /// A forked child wrote it, so its ids hold only within it, where the format's usually last.
    pub is_forked: bool,
    pub provenance: super::Provenance,
    pub rules: super::RuntimeRules,
}

impl About {
    /// Whether counts and comparisons leave out what is unreachable, without being asked to. In a
    /// damaged dump, that need not be garbage.
    pub fn is_live_by_default(&self) -> bool {
        self.is_uncollected && self.damage.is_none()
    }
}

/// How the runtime's own tools spell an object's id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IdStyle {
    /// `@123`
    #[default]
    Serial,
    /// `0x7f3a10`
    Address,
}

impl IdStyle {
    pub fn spell(self, id: u64) -> String {
        match self {
            Self::Serial => format!("@{id}"),
            Self::Address => format!("{id:#x}"),
        }
    }

    /// Reads an id, with or without its prefix.
    pub fn parse(self, text: &str) -> Option<u64> {
        let text = text.trim().to_ascii_lowercase();
        let text = text.strip_prefix('@').unwrap_or(&text);
        match (text.strip_prefix("0x"), self) {
            (Some(digits), _) => u64::from_str_radix(digits, 16).ok(),
            (None, Self::Address) => u64::from_str_radix(text, 16).ok(),
            (None, Self::Serial) => text.parse().ok(),
        }
    }
}
