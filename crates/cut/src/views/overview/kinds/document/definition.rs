//! Finds the name that a line of code defines, in any common language, from the line alone.

/// The name that `code` defines. `code` is a line without its indentation.
pub(super) fn defined_name(code: &str, is_top_level: bool) -> Option<&str> {
    let (mut word, mut rest) = split_word(code);
    let mut is_declared = false;
    while is_modifier(word) && (rest.starts_with(' ') || word == "pub") {
        let scope = rest.strip_prefix('(').and_then(|scope| scope.split_once(')'));
        (word, rest) = split_word(scope.map_or(rest, |(_, after)| after).trim_ascii_start());
        is_declared = true;
    }
    match word {
        "" if rest.starts_with('#') && rest.ends_with('{') => function_name(code, is_declared),
        "" => None,
        "impl" if rest.starts_with([' ', '<']) => {
            let header = skip_group(rest, '<', '>').split(" where").next()?;
            Some(header.trim_end_matches(['{', '}']).trim_ascii()).filter(|it| !it.is_empty())
        }
        "func" if rest.starts_with(" (") => name_at(skip_group(&rest[1..], '(', ')')),
        "describe" | "it" | "test" | "context" if rest.starts_with(['(', ' ']) => {
            let quoted = rest[1..].strip_prefix(['"', '\'', '`'])?;
            quoted.split(['"', '\'', '`']).next().filter(|name| !name.is_empty())
        }
        "CREATE" => code.split([' ', '(']).find(|it| it.contains(char::is_lowercase)),
        _ if is_defining(word) && rest.starts_with([' ', '*']) => {
            let named =
                skip_group(rest.trim_start_matches([' ', '*']), '<', '>').trim_ascii_start();
            let name = name_at(named)?;
            let after = named[name.len()..].trim_ascii_start();
            // In C, `struct stat *info(...)` is a function and `struct stat info;` a variable.
            if after.starts_with(|c: char| c == '*' || c.is_alphabetic()) && !is_clause(after) {
                return function_name(code, is_declared);
            }
            (!code.ends_with([';', '.'])).then_some(name)
        }
        _ if is_statement(word) => None,
        _ => assigned_function(word, rest, is_declared, is_top_level)
            .or_else(|| function_name(code, is_declared)),
    }
}

/// Whether `word` starts a statement, in which a name before a bracket is a call.
#[rustfmt::skip]
pub(super) fn is_statement(word: &str) -> bool {
    matches!(
        word,
        "and" | "assert" | "await" | "break" | "case" | "catch" | "continue" | "defer" | "del" | "do"
            | "done" | "echo" | "elif" | "else" | "elsif" | "end" | "except" | "fi" | "finally" | "for"
            | "foreach" | "go" | "if" | "in" | "lambda" | "match" | "new" | "not" | "or" | "pass"
            | "raise" | "return" | "switch" | "synchronized" | "throw" | "try" | "unless" | "using"
            | "when" | "while" | "with" | "yield"
    )
}

/// The identifier at the start of `code`, and the rest.
pub(super) fn split_word(code: &str) -> (&str, &str) {
    code.split_at(code.bytes().take_while(|&byte| is_word_byte(byte)).count())
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    // One look-up costs less than the branches of these tests.
    const IS_WORD_BYTE: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$');
            byte += 1;
        }
        table
    };
    IS_WORD_BYTE[usize::from(byte)]
}

#[rustfmt::skip]
fn is_modifier(word: &str) -> bool {
    matches!(
        word,
        "abstract" | "async" | "const" | "data" | "declare" | "default" | "export" | "extern" | "final"
            | "inline" | "internal" | "let" | "local" | "open" | "override" | "partial" | "private"
            | "protected" | "pub" | "public" | "sealed" | "static" | "suspend" | "typedef" | "unsafe"
            | "var"
    )
}

#[rustfmt::skip]
fn is_defining(word: &str) -> bool {
    matches!(
        word,
        "class" | "def" | "defmodule" | "defp" | "enum" | "extension" | "fn" | "fun" | "func"
            | "function" | "interface" | "message" | "mod" | "module" | "namespace" | "object"
            | "protocol" | "record" | "service" | "struct" | "sub" | "trait" | "type" | "union"
    )
}

/// Whether `code` may follow the name in the header of a type.
fn is_clause(code: &str) -> bool {
    matches!(
        split_word(code).0,
        "do" | "extends" | "final" | "func" | "implements" | "interface" | "struct" | "where"
    )
}

/// The name at the start of `code`, with any qualifier, as in `self.parse` or `Net::Http`.
fn name_at(code: &str) -> Option<&str> {
    let code = code.trim_ascii_start();
    let length = code.bytes().take_while(|&it| is_word_byte(it) || b".:?!".contains(&it)).count();
    let name = code[..length].trim_end_matches([':', '.']);
    name.starts_with(|c: char| !c.is_ascii_digit()).then_some(name)
}

/// What follows the brackets that `code` starts with, or all of it if it starts with none.
fn skip_group(code: &str, open: char, close: char) -> &str {
    if !code.starts_with(open) {
        return code;
    }
    let mut depth = 0_usize;
    let end = code.find(|c| {
        depth = depth + usize::from(c == open) - usize::from(c == close);
        depth == 0
    });
    end.map_or("", |end| &code[end + 1..])
}

/// The name in `const load = async (path) => {` or `load: function (path) {`.
fn assigned_function<'a>(
    name: &'a str,
    rest: &str,
    is_declared: bool,
    is_top_level: bool,
) -> Option<&'a str> {
    let value = rest.strip_prefix(" = ").or_else(|| rest.strip_prefix(": "))?;
    let is_arrow = value.ends_with("=> {") || value.ends_with("=> (");
    let is_function = split_word(value).0 == "function"
        || (is_arrow && (is_top_level || value.starts_with(['(', 'a'])));
    let is_table = is_declared && is_top_level && value.ends_with(['{', '[', '(']);
    (is_function || is_table).then_some(name)
}

/// The name in a header with no keyword, such as `static int parse(char *text)` or `render() {`.
fn function_name(code: &str, is_declared: bool) -> Option<&str> {
    if !code.ends_with(['{', ')', ',', '(']) {
        return None;
    }
    let is_header_byte = |byte| is_word_byte(byte) || b" *&:<>[],~?#".contains(&byte);
    let (head, parameters) =
        code.split_at(code.bytes().take_while(|&it| is_header_byte(it)).count());
    if !parameters.starts_with('(') || head.contains(": ") {
        return None;
    }
    let (types, name) = head.trim_ascii_end().rsplit_once([' ', '*', '&']).unwrap_or(("", head));
    let opens_body = code.ends_with('{') && skip_group(parameters, '(', ')').ends_with('{');
    let is_typed = !types.is_empty()
        && !head.ends_with(' ')
        && !types.ends_with(',')
        && types.split(' ').count() <= 5
        && !types.split(' ').any(is_statement)
        && (is_declared || !head.contains(" * "));
    name_at(name.trim_start_matches(['#', '~'])).filter(|_| opens_body || is_typed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_are_named_in_common_languages() {
        for (code, name) in [
            ("async def load(self, path):", "load"),
            ("class Cart(Base):", "Cart"),
            ("pub(crate) const fn new<T>(size: T) -> Self {", "new"),
            ("impl<T: Into<u8>> Display for Cart<T> {", "Display for Cart<T>"),
            ("func (c *Cart) Total() int {", "Total"),
            ("type Cart struct {", "Cart"),
            ("export default class Cart extends Base {", "Cart"),
            ("export const load = async (path) => {", "load"),
            ("it('adds a line', () => {", "adds a line"),
            ("render(props): Node {", "render"),
            ("public Map<String, Integer> totals(int year) throws IOException {", "totals"),
            ("static struct cart *cart_new(size_t size)", "cart_new"),
            ("void Cart::clear() {", "Cart::clear"),
            ("def self.empty?", "self.empty?"),
            ("async #load (path) {", "load"),
            ("clean_up() {", "clean_up"),
            ("CREATE TABLE IF NOT EXISTS carts (", "carts"),
        ] {
            assert_eq!(defined_name(code, true), Some(name), "{code}");
        }
    }

    #[test]
    fn calls_and_sentences_define_nothing() {
        for code in [
            "return total(cart)",
            "if (ready(cart)) {",
            "total = sum(lines)",
            "print(total)",
            "retry(3, function () {",
            "struct stat info;",
            "type of the value that is returned",
            "price * count(lines),",
            "x for x in lines(cart)",
            "type = kind",
        ] {
            assert_eq!(defined_name(code, false), None, "{code}");
        }
    }
}
