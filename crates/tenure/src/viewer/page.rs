//! The page's HTML. Its style and script are inside it, and only they may run.

use super::guard::secret;
use crate::error::Result;

/// `scripts/bundle` builds these from `page/src`.
const SCRIPT: &str = include_str!("../../page/viewer.js");
const STYLE: &str = include_str!("../../page/viewer.css");

const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'\
    %3E%3Cpath fill='%233b74d9' d='M1 10h4v5H1zM6 6h4v9H6zM11 1h4v14h-4z'/%3E%3C/svg%3E";

pub struct Page {
    pub html: String,
    /// Its content security policy.
    pub policy: String,
}

impl Page {
    pub fn served() -> Result<Self> {
        Self::new("'self'", "")
    }

    /// `answers` is a JSON object, whose keys are the questions.
    pub fn with_answers(answers: &str) -> Result<Self> {
        // In JSON a `<` can only be in a string, and without one no text can end the element.
        let answers = answers.replace('<', "\\u003c");
        Self::new(
            "'none'",
            &format!("<script type=\"application/json\" id=\"answers\">{answers}</script>\n"),
        )
    }

    fn new(server: &str, data: &str) -> Result<Self> {
        let nonce = secret()?;
        let policy = format!(
            "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; \
             connect-src {server}; img-src data:; base-uri 'none'; form-action 'none'; \
             require-trusted-types-for 'script'; trusted-types 'none'"
        );
        let html = format!(
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tenure</title>
<link rel="icon" href="{ICON}">
<style nonce="{nonce}">{STYLE}</style>
<body>
<noscript>This page needs JavaScript. <code>tenure report</code> prints its findings as text.</noscript>
{data}<script nonce="{nonce}">{SCRIPT}</script>
</html>
"#
        );
        Ok(Self { html, policy })
    }
}
