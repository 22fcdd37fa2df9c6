//! The file of contracts: what each function expects of its caller, one fact on each line.

use std::fmt;
use std::str::FromStr;

use crate::formula::is_name;
use crate::types::{Function, Given, Ownership, Role, Stated};

/// How the file starts.
pub const HEADING: &str = "\
# What each function expects of its caller, as Slalom has learnt it from the code and from runs.
# Correct what is wrong, keep the file, and pass it back with --contracts.
";

const ROLES: [(Role, &str); 12] = [
    (Role::Makes(Ownership::Owned), "receives a new object"),
    (Role::Makes(Ownership::Borrowed), "receives a borrowed object"),
    (Role::Initialises, "is initialised"),
    (Role::Borrows, "is scratch space"),
    (Role::Reads, "is read"),
    (Role::Changes, "is changed"),
    (Role::Takes, "is taken over"),
    (Role::Shares, "is referred to"),
    (Role::Ends, "is used up"),
    (Role::Pins, "is kept"),
    (Role::Part, "is a part of the first object"),
    (Role::Destroys, "is destroyed"),
];
const RESULTS: [(Ownership, &str); 3] = [
    (Ownership::Owned, "returns a new object"),
    (Ownership::Independent, "returns an independent object"),
    (Ownership::Borrowed, "returns a borrowed object"),
];

/// One fact about a function or one of its parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contract {
    /// The function's name.
    pub function: String,
    /// The parameter's name, unless the fact is about the whole function.
    pub parameter: Option<String>,
    /// The fact.
    pub rule: Rule,
}

/// What a contract says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rule {
    /// How many elements the parameter points at.
    Size(Stated),
    /// Whether it may be NULL.
    Null(bool),
    /// The least and the greatest value that it may have.
    Range(i64, i64),
    /// What happens to the object.
    Role(Role),
    /// Whose the object is that the function returns.
    Returns(Ownership),
    /// A function that must have succeeded before. Of several, any will do.
    After(String),
    /// Something that a harness cannot keep to by itself.
    Note(String),
}

/// Some contracts, in the order of their lines.
#[derive(Clone, Debug, Default)]
pub struct Contracts(pub Vec<Contract>);

impl Contracts {
    /// Reads a file's text. An error has the number of its line.
    pub fn parse(text: &str) -> Result<Self, (usize, String)> {
        let lines =
            (1..).zip(text.lines().map(|line| line.split('#').next().unwrap_or(line).trim()));
        let lines = lines.filter(|(_, line)| !line.is_empty());
        lines
            .map(|(number, line)| line.parse().map_err(|why| (number, why)))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub(crate) fn of<'a>(
        &'a self,
        function: &'a str,
        parameter: Option<&'a str>,
    ) -> impl Iterator<Item = &'a Rule> {
        let own = self
            .0
            .iter()
            .filter(move |it| it.function == function && it.parameter.as_deref() == parameter);
        own.map(|it| &it.rule)
    }

    /// Gives a function its sizes, ranges and order. The error is about a contract that does not fit it.
    pub(crate) fn apply(&self, function: &mut Function) -> Result<(), String> {
        for contract in self.0.iter().filter(|it| it.function == function.name) {
            let refuse = |why: &str| Err(format!("`{contract}`: {why}"));
            let is_number = |name: &str| {
                let slot = function.parameters.iter().find(|slot| slot.name == name);
                slot.is_some_and(|it| {
                    it.ty.target().unwrap_or(&it.ty).integer().is_some()
                        && Some(&it.name) != contract.parameter.as_ref()
                })
            };
            if let Rule::Size(Stated::Formula(formula)) = &contract.rule
                && let Some((name, _)) = formula.names().find(|it| !is_number(it.0))
            {
                return refuse(&format!(
                    "the function has no other parameter `{name}` that is an integer"
                ));
            }
            let slot = function
                .parameters
                .iter_mut()
                .find(|it| Some(&it.name) == contract.parameter.as_ref());
            match (&contract.rule, slot) {
                (Rule::After(other), _) => function.after.push(other.clone()),
                (Rule::Note(_) | Rule::Returns(_), _) => {}
                (_, None) => return refuse("the function has no such parameter"),
                (&Rule::Range(least, most), Some(slot)) if slot.ty.integer().is_some() => {
                    slot.given = Some(Given::Range(least, most))
                }
                (Rule::Range(..), _) => return refuse("the parameter is no integer"),
                (_, Some(slot)) if slot.ty.element().is_none() => {
                    return refuse("the parameter is no pointer");
                }
                (Rule::Size(size), Some(slot)) => slot.stated = Some(size.clone()),
                (&Rule::Null(may_be), Some(slot)) => slot.is_optional = may_be,
                (Rule::Role(_), _) => {}
            }
        }
        Ok(())
    }

    /// Corrects what a function is taken to do with its objects.
    pub(crate) fn apply_roles(&self, function: &mut Function) {
        for slot in &mut function.parameters {
            let is_indirect = slot.ty.target().is_some_and(|it| it.target().is_some());
            for rule in self.of(&function.name, Some(&slot.name)) {
                if let (&Rule::Role(stated), Some(Given::Object(_, role))) = (rule, &mut slot.given)
                    && (is_indirect || !matches!(stated, Role::Makes(_)))
                {
                    *role = stated;
                }
            }
        }
        for rule in self.of(&function.name, None) {
            if let (&Rule::Returns(stated), Some((_, ownership))) = (rule, &mut function.gives) {
                *ownership = stated;
            }
        }
    }
}

impl Contract {
    /// A contract about one of a function's parameters, or about all of it.
    pub fn new(function: &str, parameter: Option<&str>, rule: Rule) -> Self {
        Self { function: function.to_owned(), parameter: parameter.map(str::to_owned), rule }
    }

    /// Whether both say something about the same matter, so that only one can hold.
    pub fn competes_with(&self, other: &Self) -> bool {
        let is_single = !matches!(self.rule, Rule::After(_) | Rule::Note(_));
        let is_alike = std::mem::discriminant(&self.rule) == std::mem::discriminant(&other.rule);
        self == other
            || is_single
                && is_alike
                && (&self.function, &self.parameter) == (&other.function, &other.parameter)
    }
}

impl fmt::Display for Contract {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.function)?;
        self.parameter.iter().try_for_each(|name| write!(f, "({name})"))?;
        f.write_str(": ")?;
        match &self.rule {
            Rule::Size(Stated::Formula(formula)) => write!(f, "size {formula}"),
            Rule::Size(Stated::Unknown) => f.write_str("size unknown"),
            Rule::Null(true) => f.write_str("may be NULL"),
            Rule::Null(false) => f.write_str("is not NULL"),
            Rule::Range(least, most) => write!(f, "from {least} to {most}"),
            Rule::Role(role) => {
                f.write_str(ROLES.iter().find(|it| it.0 == *role).map_or(ROLES[0].1, |it| it.1))
            }
            Rule::Returns(ownership) => {
                f.write_str(RESULTS.iter().find(|it| it.0 == *ownership).map_or("", |it| it.1))
            }
            Rule::After(other) => write!(f, "after {other}"),
            Rule::Note(text) => write!(
                f,
                "note that {}",
                text.replace(|it: char| it.is_control() || it == '#', " ")
            ),
        }
    }
}

impl FromStr for Contract {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let form = || "a line is `FUNCTION: FACT` or `FUNCTION(PARAMETER): FACT`".to_owned();
        let (subject, fact) = line.split_once(':').ok_or_else(form)?;
        let (function, parameter) =
            match subject.trim().strip_suffix(')').and_then(|it| it.split_once('(')) {
                Some((function, parameter)) => (function.trim(), Some(parameter.trim())),
                None => (subject.trim(), None),
            };
        if !function.split('.').chain(parameter).all(is_name) {
            return Err(form());
        }
        let fact = fact.split_whitespace().collect::<Vec<_>>().join(" ");
        let range = fact.strip_prefix("from ").and_then(|it| it.split_once(" to "));
        let range = range.and_then(|(least, most)| Some((least.parse().ok()?, most.parse().ok()?)));
        let role = ROLES.iter().find(|it| it.1 == fact).map(|it| Rule::Role(it.0));
        let result = RESULTS.iter().find(|it| it.1 == fact).map(|it| Rule::Returns(it.0));
        let rule = match (fact.split_once(' ').unwrap_or_default(), parameter, range) {
            (("note", rest), ..) => {
                Some(Rule::Note(rest.strip_prefix("that ").unwrap_or(rest).to_owned()))
            }
            (("after", other), None, _) if other.split('.').all(is_name) => {
                Some(Rule::After(other.to_owned()))
            }
            (_, None, _) => result,
            (("size", "unknown"), ..) => Some(Rule::Size(Stated::Unknown)),
            (("size", formula), ..) => Some(Rule::Size(Stated::Formula(formula.parse()?))),
            (("may", "be NULL"), ..) => Some(Rule::Null(true)),
            (("is", "not NULL"), ..) => Some(Rule::Null(false)),
            (.., Some((least, most))) if least <= most => Some(Rule::Range(least, most)),
            _ => role,
        };
        let examples = match parameter {
            Some(_) => "`size len * 2`, `is not NULL`, `from 0 to 9` or `is destroyed`",
            None => "`after FUNCTION` or `returns a borrowed object`",
        };
        let rule = rule.ok_or_else(|| format!("`{fact}` is no such fact as {examples}"))?;
        Ok(Self::new(function, parameter, rule))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_fact_reads_back_as_it_was_written() {
        let facts =
            ["size w * h * 4", "size unknown", "may be NULL", "is not NULL", "from -1 to 9"];
        let own = facts.into_iter().chain(ROLES.map(|it| it.1)).map(|fact| format!("f(p): {fact}"));
        let facts = ["after s.next", "note that it asserts `a: b`"]
            .into_iter()
            .chain(RESULTS.map(|it| it.1));
        for line in own.chain(facts.map(|fact| format!("f: {fact}"))) {
            assert_eq!(line.parse::<Contract>().unwrap().to_string(), line);
        }
    }

    #[test]
    fn a_bad_line_is_named_by_its_number() {
        for line in
            ["f(p) size 3", "f(p): from 9 to 1", "f: size 3", "f(p): size a - b", "f g: after h"]
        {
            assert_eq!(
                Contracts::parse(&format!("# fine\r\n\r\n{line}\r\n")).unwrap_err().0,
                3,
                "{line}"
            );
        }
    }
}
