//! Reads the name of a failed test from the line that reports it.

use std::sync::LazyLock;

use regex::Regex;

use super::syntax::is_numbered_heading;

/// The forms that head a test's details. Each has one group, or two for a name and then its class.
#[rustfmt::skip]
const HEADINGS: &[&str] = &[
    r"(?:FAIL|ERROR): (\w+) \(([\w.]+)\).*",       // unittest
    r"--- FAIL: (\S+) .*",                         // Go
    r"● (.+ › .+)",                                // Jest
    r"FAIL +(\S+ > .+)",                           // Vitest
    r"not ok \d+ (?:- )?(.+)",                     // TAP
    r"Failed (\S.*) \[[^\]]+s\]",                  // .NET
    r"(\S+ > .+) FAILED",                          // Gradle
    r"\[ERROR\] (\S+) .*<<< (?:FAILURE|ERROR)!",   // Maven
];

/// The forms that only list a test.
#[rustfmt::skip]
const LISTINGS: &[&str] = &[
    r"(?:\[gw\d+\] \[ *\d+%\] )?(?:FAILED|ERROR) (\S+::[^\s\[]+(?:\[.*?\])?)(?: .*)?", // pytest
    r"(\S+::.+) (?:FAILED|ERROR)(?: +\[ *\d+%\])?",
    r"(\w+) \(([\w.]+)\) \.\.\. (?:FAIL|ERROR)",   // unittest
    r"test (.+) \.\.\. FAILED",                    // Cargo
    r"FAIL \[ *[\d.]+s\] (?:\(.*?\) )?(.+)",       // nextest
    r"[✕✗✖×✘] ([^\d\s].*?)(?: \([\d.]+ ?m?s\))?",  // Jest, Node and others
    r"\[  FAILED  \] (\w+[./]\S+?),?(?: .*)?",     // GoogleTest
    r"rspec (\./\S+) #.*",
    r"\d+ - (\S+) \((?:Failed|Timeout|SEGFAULT)\).*", // CTest
];

static FORMS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [HEADINGS, LISTINGS].map(|forms| {
        Regex::new(&format!("^(?:{})$", forms.join("|"))).expect("the forms are valid")
    })
});

pub(crate) struct FailedTest {
    pub(crate) name: String,
    /// The test's details follow the line.
    pub(crate) is_heading: bool,
}

pub(crate) fn failed_test(message: &str) -> Option<FailedTest> {
    let (found, is_heading) = (FORMS.iter().zip([true, false]))
        .find_map(|(forms, is_heading)| Some((forms.captures(message)?, is_heading)))?;
    let mut groups = found.iter().skip(1).flatten().map(|group| group.as_str());
    let name = match (groups.next()?, groups.next()) {
        // Since Python 3.11, the name follows the class too.
        (name, Some(class)) if class.rsplit('.').next() == Some(name) => class.to_owned(),
        (name, Some(class)) => format!("{class}.{name}"),
        (name, None) => name.to_owned(),
    };
    Some(FailedTest { name, is_heading })
}

/// Whether the details of a failed test follow `message`.
pub(crate) fn heads_details(message: &str) -> bool {
    // pytest, Cargo, Jest and Mocha also have headings that do not give the test's whole name.
    let is_ruled = |rule: &str| message.starts_with(rule) && message.contains(char::is_alphabetic);
    ["__", "---- ", "● "].into_iter().any(is_ruled)
        || is_numbered_heading(message.as_bytes())
        || FORMS[0].is_match(message)
}

/// Splits a test's name after its file, module or class.
pub(crate) fn split_scope(name: &str) -> (&str, &str) {
    let path = name.split(['[', '(']).next().unwrap_or(name);
    let after = |mark: &str| path.rfind(mark).map(|at| at + mark.len());
    let plain = || after("/").or_else(|| after(".")).filter(|_| !path.contains(' '));
    name.split_at(["::", " › ", " > "].into_iter().find_map(after).or_else(plain).unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runner_names_its_failed_test() {
        for (line, expected) in [
            ("FAILED t/a.py::C::test_x[a - b]", Some(("t/a.py::C::", "test_x[a - b]"))),
            ("FAILED t/a.py::test_x - assert 1 == 2", Some(("t/a.py::", "test_x"))),
            ("t/a.py::test_x[1.5] FAILED   [ 10%]", Some(("t/a.py::", "test_x[1.5]"))),
            ("FAIL: test_x (m.C)", Some(("m.C.", "test_x"))),
            ("test_x (m.C.test_x) ... ERROR", Some(("m.C.", "test_x"))),
            ("test cart::sums ... FAILED", Some(("cart::", "sums"))),
            ("--- FAIL: TestSum/empty (0.00s)", Some(("TestSum/", "empty"))),
            ("● cart › adds a.b", Some(("cart › ", "adds a.b"))),
            ("not ok 7 - adds a.b", Some(("", "adds a.b"))),
            ("[  FAILED  ] Cart.Sums (0 ms)", Some(("Cart.", "Sums"))),
            ("FAILED (failures=2)", None),
            ("✖ 3 problems (3 errors, 0 warnings)", None),
        ] {
            let test = failed_test(line);
            assert_eq!(test.as_ref().map(|test| split_scope(&test.name)), expected, "{line}");
        }
    }
}
