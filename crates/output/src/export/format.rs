//! The test frameworks that unit tests can be written for.

use slalom_model::{Check, Relation};

/// What a file of unit tests is built with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Only a C compiler.
    #[default]
    Plain,
    /// Unity.
    Unity,
    /// cmocka.
    Cmocka,
    /// GoogleTest.
    Gtest,
    /// Like `Plain`, but it tells Slalom the line of every check that fails.
    Trial,
}

impl Format {
    /// Those that users can ask for.
    pub const ALL: &[Self] = &[Self::Plain, Self::Unity, Self::Cmocka, Self::Gtest];

    /// The name that users type.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain | Self::Trial => "plain",
            Self::Unity => "unity",
            Self::Cmocka => "cmocka",
            Self::Gtest => "gtest",
        }
    }

    /// How the file's name may end. The first is the usual way.
    pub fn extensions(self) -> &'static [&'static str] {
        if self == Self::Gtest { &["cc", "cpp", "cxx"] } else { &["c"] }
    }

    /// What the linker needs for it.
    pub fn libraries(self) -> &'static [&'static str] {
        match self {
            Self::Cmocka => &["-lcmocka"],
            Self::Gtest => &["-lgtest", "-lstdc++", "-lm", "-pthread"],
            _ => &[],
        }
    }

    /// The lines that include the framework.
    pub(super) fn includes(self) -> &'static str {
        match self {
            Self::Plain | Self::Trial => "",
            Self::Unity => "#include \"unity.h\"\n",
            Self::Cmocka => {
                "#include <setjmp.h>\n#include <stdarg.h>\n#include <stddef.h>\n#include <stdint.h>\n#include <cmocka.h>\n"
            }
            Self::Gtest => {
                "#pragma GCC diagnostic ignored \"-Wpragmas\"
#pragma GCC diagnostic ignored \"-Wsign-compare\"
#pragma GCC diagnostic ignored \"-Wnarrowing\"
#pragma GCC diagnostic ignored \"-Wwrite-strings\"
#include <gtest/gtest.h>
#include <math.h>
#define restrict __restrict
#define _Bool bool
"
            }
        }
    }

    /// The C that reports a failure, and runs all tests.
    pub(super) fn runner(self) -> &'static str {
        match self {
            Self::Plain => include_str!("../../c/units/plain.h"),
            Self::Unity => include_str!("../../c/units/unity.h"),
            Self::Cmocka => include_str!("../../c/units/cmocka.h"),
            Self::Gtest => include_str!("../../c/units/gtest.h"),
            Self::Trial => include_str!("../../c/units/trial.h"),
        }
    }

    /// An assertion in the framework's own words, where it has some that mean the same.
    pub(super) fn assertion(self, Check { relation, actual, expected }: &Check) -> String {
        use Format::*;
        let is_null = expected == "NULL";
        match (*relation, self) {
            (Relation::Integer, Unity) => format!("TEST_ASSERT_EQUAL({expected}, {actual});"),
            (Relation::Integer, Cmocka) => format!("assert_int_equal({actual}, {expected});"),
            (Relation::Integer, Gtest) => format!("ASSERT_EQ({actual}, {expected});"),
            (Relation::Integer | Relation::Real, _) => {
                format!("CHECK_EQUAL({actual}, {expected});")
            }
            (Relation::Text, Unity) => format!("TEST_ASSERT_EQUAL_STRING({expected}, {actual});"),
            (Relation::Text, Cmocka) => format!("assert_string_equal({actual}, {expected});"),
            (Relation::Text, Gtest) => format!("ASSERT_STREQ({actual}, {expected});"),
            (Relation::Text, _) => format!("CHECK_STRING({actual}, {expected});"),
            (Relation::Bytes(size), Unity) => {
                format!("TEST_ASSERT_EQUAL_MEMORY({expected}, {actual}, {size});")
            }
            (Relation::Bytes(size), Cmocka) => {
                format!("assert_memory_equal({actual}, {expected}, {size});")
            }
            (Relation::Bytes(size), _) => format!("CHECK_BYTES({actual}, {expected}, {size});"),
            (Relation::Null, Unity) if is_null => format!("TEST_ASSERT_NULL({actual});"),
            (Relation::Null, Unity) => format!("TEST_ASSERT_NOT_NULL({actual});"),
            (Relation::Null, Cmocka) if is_null => format!("assert_null({actual});"),
            (Relation::Null, Cmocka) => format!("assert_non_null({actual});"),
            (Relation::Null | Relation::Pointer, _) => {
                let check = if self == Gtest { "ASSERT_TRUE" } else { "CHECK_TRUE" };
                match relation {
                    Relation::Pointer => format!("{check}((const void *){actual} == {expected});"),
                    _ => format!("{check}({actual} {} NULL);", if is_null { "==" } else { "!=" }),
                }
            }
        }
    }
}
