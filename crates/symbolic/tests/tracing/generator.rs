//! Makes C programs from a seed.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// Each integer type, with the reader that fills it.
const INTEGERS: &[(&str, &str)] = &[
    ("_Bool", "bool"),
    ("signed char", "char"),
    ("unsigned char", "uchar"),
    ("short", "short"),
    ("unsigned short", "ushort"),
    ("int", "int"),
    ("unsigned", "uint"),
    ("long", "long"),
    ("long long", "longlong"),
    ("unsigned long long", "ulonglong"),
    ("wide", "longlong"),
];
const FLOATS: &[(&str, &str)] =
    &[("float", "float"), ("double", "double"), ("long double", "double")];

const DECLARATIONS: &str = "
#ifdef __SIZEOF_INT128__
typedef __int128 wide;
#else
typedef unsigned long wide;
#endif
struct small { short a; unsigned char b; int c; };
struct large { long long a; unsigned bits : 5; int rest : 11; unsigned char bytes[13]; };
struct pair { float x, y; };
static const unsigned short table[16] = {9, 1, 65535, 40, 7, 7, 300, 2, 0, 81, 5, 1000, 3, 4, 8, 6};
static const struct small rows[3] = {{-1, 2, 3}, {4, 250, -6}, {7, 8, 90000}};
static int grid[3][4] = {{1, -2, 3, 4}, {5, 6}, {9, 10, 11, -12}};
static union { unsigned long long whole; unsigned short parts[4]; } both;
static struct large large;
static struct small shift(struct small s, int by) { s.a += by; s.c ^= s.b; return s; }
static struct large turn(struct large l) { l.bits = l.a; l.a >>= 3; l.bytes[2] = l.rest; return l; }
static struct pair swap(struct pair p) { return (struct pair){p.y, p.x}; }
static int add(int a, int b) { return a + b; }
static int least(int a, int b) { if (a < b) return a; return b; }
static int (*const operations[2])(int, int) = {add, least};
static unsigned fold(unsigned x, int depth) { return depth ? fold(x * 31 + depth, depth - 1) : x; }
static void bump(int *place, int by) { *place += by; }
static int whole(double x) { return x > -1e9 && x < 1e9 ? (int)x : 0; }
/* The bits of a NaN are up to the compiler, so none is ever looked at. */
static double number(double x) { if (x != x) x = 0; return x; }
static unsigned long long bits(double x) {
  unsigned long long result = 0;
  x = number(x);
  memcpy(&result, &x, sizeof x);
  return result;
}
";

/// The variables that are not in the lists of integers and floats.
const LOCALS: &str = "unsigned char bytes[16]; __VERIFIER_nondet_memory(bytes, 12);
int counted = 0, *heap = calloc(4, sizeof *heap); struct small small = {1, 2, 3};
struct pair pair = {1, 2};
";

struct Generator(SmallRng);

/// A program whose path is the same for many inputs, and which shows many values.
pub fn program(seed: u64, statements: usize) -> String {
    let mut generator = Generator(SmallRng::seed_from_u64(seed));
    let (mut globals, mut body) = (String::new(), String::from(LOCALS));
    for (letter, types) in [('i', INTEGERS), ('f', FLOATS)] {
        for (index, (ty, reader)) in types.iter().enumerate() {
            let place = if generator.0.random() { &mut globals } else { &mut body };
            *place += &format!("{ty} {letter}{index};\n");
            body += &format!("{letter}{index} = IN({reader});\n");
        }
    }
    for _ in 0..statements {
        body += &generator.expand("$S $R\n", 3);
    }
    format!("{DECLARATIONS}{globals}int main(void) {{\n{body}}}\n")
}

impl Generator {
    /// Replaces each `$` and the letter after it with a text of that kind.
    fn expand(&mut self, pattern: &str, depth: u32) -> String {
        let mut pieces = pattern.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (kind, rest) = piece.split_at(1);
            text += &(self.make(kind, depth) + rest);
        }
        text
    }

    #[rustfmt::skip]
    fn make(&mut self, kind: &str, depth: u32) -> String {
        let choices: &[&str] = match (kind, depth) {
            ("i", _) => return format!("i{}", self.0.random_range(0..INTEGERS.len())),
            ("f", _) => return format!("f{}", self.0.random_range(0..FLOATS.len())),
            ("T", _) => return INTEGERS[self.0.random_range(0..INTEGERS.len())].0.to_owned(),
            ("n", _) => return self.0.random_range(0..8).to_string(),
            ("k", _) => &["0", "1", "(-1)", "3", "15", "128", "255", "0xff00", "(-77)",
                          "0x80000000u",
                          "0x123456789abcdefLL"],
            ("o", _) => &["+", "-", "*", "&", "|", "^", "&", "|", "^"],
            ("c", _) => &["==", "!=", "<", "<=", ">", ">="],
            // Something that can be assigned to.
            ("L", _) => &["$i", "$i", "$i", "$i", "$i", "$i", "bytes[$n]", "heap[$n & 3]",
                          "small.a",
                          "large.rest", "large.a", "both.parts[$n & 3]", "both.whole", "counted"],
            // An integer.
            ("I", 0) => &["$L", "$L", "$L", "$L", "$k", "large.bits", "large.bytes[$n]", "small.c"],
            ("I", _) => &[
                "$I", "($I $o $I)", "($I $o $I)", "($I $o $I)", "($I $o $k)", "($T)$I", "($T)$I",
                "(~$I)", "(-$I)", "(!$I)", "($I $c $I)", "($F $c $F)", "($I << $n)", "($I >> $n)",
                "($I >> (3 * $n))", "($I << $i)", "($I >> $i)", "($I / (($i & 127) + 1))",
                "($I % ($i | 2))", "($I / 7)", "($I % 8)", "($I ? $I : $I)", "($I && $I)",
                "($I || $I)", "table[$I & 15]", "bytes[$I & 15]", "rows[(unsigned)$I % 3].c",
                "grid[$I & 1][$I & 3]", "whole($F)", "least($I, $I)", "operations[$n & 1]($I, $I)",
                "fold($I, $n)", "abs((int)$I)", "__builtin_bswap32($I)", "__builtin_popcount($I)",
                "__builtin_rotateleft16($I, $I)", "__builtin_clzll($I | 1)", "(!!isnan($F))",
                "(!!isalpha((unsigned char)$I))", "tolower((signed char)$I)", "fpclassify($F)",
            ],
            // A float.
            ("F", 0) => &["$f", "$f", "$f", "pair.x", "0.1", "2.5f", "(-1e10L)"],
            ("F", _) => &[
                "$F", "($F + $F)", "($F - $F)", "($F * $F)", "($F / $f)", "(-$F)", "(float)$F",
                "(double)$I", "(float)$I", "(long double)$I", "fabs($F)", "sqrt($F)", "sqrtl($F)",
                "floor($F)", "ceilf($F)", "trunc($F)", "round($F)", "($I ? $F : $F)",
            ],
            // An assignment, or a branch around some.
            ("A", 0) => &["$L = $I;"],
            ("A", _) => &[
                "$L $o= $I;", "$L = $I;", "$f = $F;", "$L = $i $o $I;", "if ($I) { $A }",
                "if ($I $c $I) { $A } else { $A $A }", "bytes[$I & 7] = $I;", "heap[$I & 3] += $I;",
                "switch ($I & 3) { case 0: $A case 1: $A break; default: $A }",
            ],
            ("S", _) => &[
                "$A", "$A", "$A", "$A $A", "$i = IN(int);", "$i ^= IN(ulonglong);",
                "$f = IN(float);",
                "for (int k = 0; k < $n; k++) { $A }", "memcpy(bytes + $n, &both, $n);",
                "memmove(bytes + $n, bytes + $n, 8);", "memset(large.bytes + 1, $I, $n);",
                "memcpy(&both, bytes + $n, sizeof both);", "small = shift(small, $I);",
                "large = turn(large);", "pair.y = number($F); pair = swap(pair);",
                "bump(&counted, $I);",
                "$L = __builtin_mul_overflow((int)$I, (int)$I, &counted);", "grid[1][$n & 3] = $I;",
                "if (($I & 31) == 5) SHOW($I);",
            ],
            _ => &["SHOW($I);", "SHOW($I);", "SHOW($L);", "SHOW(bits($F));"],
        };
        let pattern = choices.choose(&mut self.0).expect("a choice");
        // Statements and shown values do not count as a level.
        self.expand(pattern, if "SR".contains(kind) { depth } else { depth.saturating_sub(1) })
    }
}
