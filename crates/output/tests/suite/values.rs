//! The values in a test, and their spellings.

use proptest::prelude::*;
use slalom_model::{Literal, Test, Value, ValueType};
use slalom_output::Opening;

use crate::support::{Place, assert_has, read_tests, seeded, test};

fn document(value: &str) -> String {
    format!("<testcase>\n<input>{value}</input>\n</testcase>")
}

fn read(value: &str) -> Literal {
    read_tests(&Place::new().write("t.xml", document(value))).unwrap()[0].values[0]
}

#[test]
fn integers_are_read_as_c_reads_them() {
    let cases = [
        ("0", 0),
        (" +42\n", 42),
        ("-42", -42),
        ("0x1F", 31),
        ("-0X1e", -30),
        ("0xfful", 255),
        ("017", 15),
        ("10LLU", 10),
        ("0u", 0),
        ("340282366920938463463374607431768211455", -1),
        ("-170141183460469231731687303715884105728", i128::MIN),
        ("'a'", 97),
        ("' '", 32),
        (r"'\n'", 10),
        (r"'\0'", 0),
        (r"'\101'", 65),
        (r"'\xff'", -1),
        (r"'\''", 39),
        (r"'\\'", 92),
        ("'&lt;'", 60),
        ("&apos;&#65;&apos;", 65),
        ("<![CDATA['&']]>", 38),
        ("1<!-- and -->2", 12),
        ("2.9", 2),
        ("-2.9f", -2),
        ("1e3", 1000),
        ("010.5", 10),
        ("nan", 0),
    ];
    for (text, expected) in cases {
        assert_eq!(read(text).integer, expected, "{text}");
    }
}

#[test]
fn floats_keep_every_bit() {
    let cases: [(&str, f64, f32); _] = [
        ("-0.0", -0.0, -0.0),
        ("-0", -0.0, -0.0),
        ("0.1", 0.1, 0.1),
        (".5F", 0.5, 0.5),
        ("5.L", 5.0, 5.0),
        ("1E+300", 1e300, f32::INFINITY),
        ("0x10", 16.0, 16.0),
        ("18446744073709551615", u64::MAX as f64, u64::MAX as f32),
        ("inf", f64::INFINITY, f32::INFINITY),
        ("-INFINITY", f64::NEG_INFINITY, f32::NEG_INFINITY),
        ("NaN", f64::NAN, f32::NAN),
        ("-nan(0x1)", -f64::NAN, -f32::NAN),
        ("-0x1.8p1f", -3.0, -3.0),
        ("0x1p-1074", f64::from_bits(1), 0.0),
        ("0x1p-1075", 0.0, 0.0),
        ("0x1p-99999999999999999999", 0.0, 0.0),
        ("0x.8", 0.5, 0.5),
        ("0x1.8p-150", 1.5 * 2f64.powi(-150), f32::from_bits(1)),
        ("0x1.fffffffffffff8p1023", f64::INFINITY, f32::INFINITY),
        ("0x1p99999999999999999999", f64::INFINITY, f32::INFINITY),
        // Rounding to a double first would make these ties.
        ("0x1.0000010000000000000000000000000001p0", 1.0 + 2f64.powi(-24), 1f32.next_up()),
        ("1.0000000596046447753906251", 1.0 + 2f64.powi(-24), 1f32.next_up()),
    ];
    for (text, double, single) in cases {
        let literal = read(text);
        assert_eq!(literal.double.to_bits(), double.to_bits(), "{text}");
        assert_eq!(literal.single.to_bits(), single.to_bits(), "{text}");
    }
}

#[test]
fn anything_else_gets_its_line_and_cause() {
    let place = Place::new();
    let refusal = |value| place.refusal(read_tests, "t.xml", document(value));
    for value in [
        "abc", "1,5", "1 2", "--1", "-", "0x", "0x+1", "1uu", "1e", ".", "0x.p1", "0x1p", "''",
        "'ab'", "'é'", r"'\400'", r"'\q'", "'", "in", "\"a\"", "1_000",
    ] {
        assert_has(refusal(value), &format!("t.xml:2: cannot read the value `{value}`: expected"));
    }
    assert_has(refusal("08"), "octal");
    assert_has(refusal("340282366920938463463374607431768211456"), "128 bits");
    assert_has(refusal(" "), "t.xml:2: this <input> has no value");
}

/// What a program that reads `literal` as a `ty` gets.
fn as_read(literal: Literal, ty: ValueType) -> Value {
    match ty {
        ValueType::F32 => Value::new(ty, literal.single.to_bits().into()),
        ValueType::F64 => Value::new(ty, literal.double.to_bits().into()),
        _ => Value::new(ty, literal.integer as u128),
    }
}

fn any_value() -> impl Strategy<Value = Value> {
    use ValueType::*;
    let types = [Bool, I8, U8, I16, U16, I32, U32, I64, U64, I128, U128, F32, F64, Untyped];
    let values = (prop::sample::select(types.to_vec()), any::<u128>());
    let values = values.prop_map(|(ty, bits)| Value::new(ty, bits));
    values.prop_filter("text has no NaN payloads", |value| !value.to_string().ends_with("nan"))
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn written_values_read_back(values in prop::collection::vec(any_value(), 0..30)) {
        let place = Place::new();
        let written = Test { values: values.clone(), ..test(0, &[]) };
        place.open(Opening::New).unwrap().add(&written).unwrap();
        let literals = read_tests(&place.path("out")).unwrap().remove(0).values;
        prop_assert_eq!(literals.len(), values.len());
        for (literal, value) in literals.into_iter().zip(values) {
            prop_assert_eq!(as_read(literal, value.ty), value);
        }
    }

    #[test]
    fn every_radix_gives_the_same(number: u128, shift in 0..128u32) {
        let number: u128 = number >> shift;
        let decimal = read(&number.to_string());
        prop_assert_eq!(decimal.integer as u128, number);
        prop_assert_eq!(read(&format!("{number:#x}UL")), decimal);
        prop_assert_eq!(read(&format!("0{number:o}")), decimal);
        prop_assert_eq!(read(&format!("{number:#x}p0")).double, decimal.double);
    }

    #[test]
    fn hex_floats_round_as_the_processor_does(mantissa in 0..1u64 << 53, exponent in -230..100) {
        let exact = mantissa as f64 * 2f64.powi(exponent);
        let literal = read(&format!("0x{:x}.{:02x}p{}", mantissa >> 8, mantissa as u8, exponent + 8));
        prop_assert_eq!((literal.double, literal.single), (exact, exact as f32));
    }
}
