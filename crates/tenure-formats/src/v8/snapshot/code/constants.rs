//! The strings that compiled functions and the runtime itself hold as constants.

use tenure_heap::{Bits, Node, Pattern, Workspace};

use super::made_up::{is_function_info, script_of};
use super::scripts::Scripts;
use super::{ScriptNames, is_script};
use crate::Result;
use crate::redaction::{is_identifier, is_identifier_part, is_one_character};
use crate::v8::snapshot::kinds::{edge, node};
use crate::v8::snapshot::view::View;

/// What the compiler makes from a function's source, and nothing that running it fills in. Older
/// versions of V8 leave some of these unnamed.
const COMPILED: Pattern = Pattern(
    "|system / BytecodeArray|system / BytecodeWrapper|system / InterpreterData|system / ScopeInfo|\
     system / *Boilerplate*|system / UncompiledData*|system / ConstantElementsPair|(constant pool)|\
     (constant elements)|(context local names)|(function scope info)",
);
/// How embedders describe their functions and objects.
const TEMPLATES: Pattern = Pattern("system / FunctionTemplateInfo|system / ObjectTemplateInfo");
const TEMPLATE_PARTS: Pattern =
    Pattern("|system / ArrayList|system / FunctionTemplateRareData|system / AccessorInfo");

pub fn collect(
    workspace: &Workspace,
    view: View,
    scripts: &Scripts,
    names: &mut ScriptNames,
) -> Result<()> {
    let new_set = || Bits::new(workspace, view.kinds.len());
    let (mut program, mut runtime) = (new_set()?, new_set()?);
    for function in view.of_kind(node::CODE).filter(|&code| is_function_info(view, code)) {
        let is_runtime = match script_of(view, function).map(|script| scripts.origin(view, script))
        {
            None => true,
            Some(Some(origin)) => origin.is_runtime,
            Some(None) => continue,
        };
        let name = view.name(function);
        let name = name.strip_prefix("system / SharedFunctionInfo / ").unwrap_or(&name);
        // A method may be named by any string in the source, such as an address.
        if is_runtime || name.chars().all(|c| is_identifier_part(c) || " .#<>[]".contains(c)) {
            let set =
                if is_one_character(name) { &mut names.letters } else { &mut names.functions };
            set.insert(name.to_owned());
        }
        // Machine code may embed what it has seen, so only its way to the bytecode is followed.
        let parts = view.references(function).map(|part| part.target);
        let bytecode =
            parts.filter_map(|code| view.follow(code, edge::INTERNAL, "interpreter_data"));
        let set = if is_runtime { &mut runtime } else { &mut program };
        bytecode.chain([function]).for_each(|seed| _ = set.insert(seed.index()));
    }
    let candidates = view.of_kind(node::HIDDEN).chain(view.of_kind(node::NATIVE));
    let templates = candidates.filter(|&candidate| TEMPLATES.matches(&view.name(candidate)));
    let templates = Bits::of(workspace, view.kinds.len(), templates)?;

    for (mut holders, parts, is_program) in
        [(program, COMPILED, true), (runtime, COMPILED, false), (templates, TEMPLATE_PARTS, false)]
    {
        view.edges.flood(workspace, &mut holders, |_, part| is_part(view, part, parts))?;
        for holder in holders.iter().map(|holder| Node(holder as u32)) {
            add_strings(view, holder, is_program, names);
        }
    }
    add_built_in_strings(workspace, view, names)
}

fn is_part(view: View, part: Node, names: Pattern) -> bool {
    let name = || view.name(part);
    match view.kind(part) {
        node::ARRAY | node::HIDDEN | node::NATIVE => names.matches(&name()),
        // Anonymous functions and scripts have no name either, nor has machine code.
        node::CODE => {
            let is_machine_code = || view.follow(part, edge::INTERNAL, "relocation_info").is_some();
            names.matches(&name())
                && !(is_script(view, part) || is_function_info(view, part) || is_machine_code())
        }
        _ => false,
    }
}

fn add_strings(view: View, holder: Node, is_program: bool, names: &mut ScriptNames) {
    let is_scope = Pattern("system / ScopeInfo|(context local names)").matches(&view.name(holder));
    for string in view.references(holder).filter(|one| view.kind(one.target) == node::STRING) {
        let text = view.name(string.target);
        match is_one_character(&text) {
            true if is_scope => _ = names.letters.insert(text.into_owned()),
            true if !is_program || is_function_info(view, holder) => {}
            _ => names.add_word(&text),
        }
    }
}

/// The strings that V8 is born with, and those that it and Node keep under names of their own.
fn add_built_in_strings(workspace: &Workspace, view: View, names: &mut ScriptNames) -> Result<()> {
    let tables = view.of_kind(node::SYNTHETIC).chain(view.of_kind(node::NATIVE));
    let named = tables.flat_map(|table| view.references(table)).filter_map(|one| {
        let label = Some(view.label(one)).filter(|_| one.kind == edge::INTERNAL)?;
        match label.rsplit_once('_')?.1 {
            "string" => Some(one.target),
            "symbol" => view.follow(one.target, edge::INTERNAL, "name"),
            _ => None,
        }
    });
    let read_only = read_only(workspace, view)?;
    let all = named.chain(read_only.iter().map(|member| Node(member as u32)));
    for text in all.filter(|&one| view.kind(one) == node::STRING).map(|string| view.name(string)) {
        if is_identifier(&text) && !is_one_character(&text) {
            names.add_word(&text);
        } else if text.len() > 2 && !text.starts_with(|first: char| first.is_ascii_digit()) {
            names.runtime.insert(text.into_owned());
        }
    }
    Ok(())
}

/// What V8 has before any program runs: its read-only roots, and their tables and strings.
pub fn read_only(workspace: &Workspace, view: View) -> Result<Bits> {
    let roots = view.named(node::SYNTHETIC, "(Read-only roots)");
    let mut members = Bits::of(workspace, view.kinds.len(), roots)?;
    let is_constant = |target| !matches!(view.kind(target), node::OBJECT | node::CLOSURE);
    view.edges.flood(workspace, &mut members, |_, target| is_constant(target))?;
    Ok(members)
}
