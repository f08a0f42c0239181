//! Every instruction, on every set of kernels that this CPU has, against its definition.

use super::{Address, Changes, Code, Instruction, Level, Opcode};

fn expected(opcode: Opcode, [a, b, c]: [u64; 3]) -> [u64; 2] {
    let add = |a: u64, b: u64, c: u64| [a ^ b ^ c, a & b | a & c | b & c];
    let slide = |low: u64, high: u64, by: u8| low >> by | high << (64 - by);
    match opcode {
        Opcode::Gate(table) => {
            let row = |bit: u32| (a >> bit & 1) + 2 * (b >> bit & 1) + 4 * (c >> bit & 1);
            [(0..64).map(|bit| (u64::from(table) >> row(bit) & 1) << bit).sum(), 0]
        }
        Opcode::Slide(by) => [slide(a, b, by), 0],
        Opcode::Add => add(a, b, c),
        Opcode::Borrow => [a ^ b ^ c, add(a, b, !c)[1]],
        Opcode::AddRow(by) => add(slide(a, b, 64 - by), b, slide(b, c, by)),
    }
}

fn instruction(opcode: Opcode, offsets: [isize; 3]) -> Code {
    let mut code = Code::default();
    code.push(Instruction {
        opcode,
        operands: offsets.map(|offset| Address { buffer: 1, offset }),
        results: [0, 32],
        extra: 0,
        sink: Some(1),
    });
    code
}

#[test]
fn each_kernel_follows_its_definition() {
    let feed: Vec<u64> =
        (1..=64u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(n as u32)).collect();
    let slides = (1..64).flat_map(|by| [Opcode::Slide(by), Opcode::AddRow(by)]);
    for opcode in (0..=255).map(Opcode::Gate).chain(slides).chain([Opcode::Add, Opcode::Borrow]) {
        for (name, level) in Level::available() {
            let mut scratch = [0; 64];
            instruction(opcode, [-3, 0, 9]).run(level, (&mut scratch, 0), (|_| &feed, 5), None, 19);
            let mut sink = [0; 29];
            let mut planes = [&mut [][..], &mut sink];
            let sinks = Some((&mut planes[..], 2));
            instruction(opcode, [-3, 0, 9]).run(level, (&mut [0; 64], 0), (|_| &feed, 5), sinks, 19);
            assert_eq!((&sink[..2], &sink[2..21]), (&[0; 2][..], &scratch[..19]), "{opcode:?} on {name}");
            for word in 0..19 {
                let operands = [feed[word + 2], feed[word + 5], feed[word + 14]];
                assert_eq!(
                    [scratch[word], scratch[32 + word]],
                    expected(opcode, operands),
                    "{opcode:?} on {name}"
                );
            }
        }
    }
}

#[test]
#[should_panic(expected = "overran")]
fn code_refuses_a_feed_that_is_too_short() {
    let (_, level) = Level::available().next().unwrap();
    instruction(Opcode::Add, [0, 0, 9]).run(level, (&mut [0; 64], 0), (|_| &[0; 32], 0), None, 19);
}

#[test]
#[should_panic(expected = "overran")]
fn code_refuses_a_sink_that_is_too_short() {
    let ((_, level), mut sink) = (Level::available().next().unwrap(), [0; 20]);
    let mut planes = [&mut [][..], &mut sink];
    instruction(Opcode::Add, [0; 3]).run(
        level,
        (&mut [0; 64], 0),
        (|_| &[0; 64], 0),
        Some((&mut planes, 0)),
        19,
    );
}

#[test]
fn a_copy_notes_the_rows_and_columns_that_change() {
    let new: [u64; 64] = std::array::from_fn(|row| if row % 3 == 1 { 0 } else { 1 << (row * 5 % 64) });
    let sides = [0xff, 0xff << 56];
    for (turn, columns) in [(0, u64::MAX), (1, 0xffff_0000_ffff_ff0f), (63, 0xf0 << 56)] {
        let copied = new.map(|row| row.rotate_left(turn) & columns);
        let rows = |part: u64| (0..64).filter(|&row| copied[row] & part != 0).map(|row| 1 << row).sum();
        let expected =
            Changes { columns: copied.iter().sum(), rows: [u64::MAX, sides[0], sides[1]].map(rows) };
        for (name, level) in Level::available() {
            let (mut old, mut changes) = ([!columns; 64], Changes::default());
            level.copy_noting(&new, &mut old, super::Stencil { turn, columns }, sides, &mut changes);
            assert_eq!((old, changes), (copied.map(|row| row | !columns), expected), "{name}");
        }
    }
}

#[test]
fn a_window_joins_the_words_of_two_tiles() {
    let words: [u64; 40] = std::array::from_fn(|at| crate::ir::random_word(1, at as u32));
    for (name, level) in Level::available() {
        for (length, by) in (0..20).flat_map(|length| [0, 1, 48, 63].map(|by| (length, by))) {
            let (low, high, mut to) = (&words[..20], if by == 0 { &[0; 20] } else { &words[20..] }, [7; 20]);
            level.copy_across(&mut to[..length], [low, high], by);
            let joined = |at: usize| ((u128::from(high[at]) << 64 | u128::from(low[at])) >> by) as u64;
            assert_eq!(to, std::array::from_fn(|at| if at < length { joined(at) } else { 7 }), "{name}");
        }
    }
}
