//! C with a few tokens changed is read or refused, and never breaks the reader.

use base::Cause;
use base::random::Random;

use super::script_from_c;

const SEEDS: [&str; 3] = [
    include_str!("../../../../fuzz/seeds/c/program.c"),
    include_str!("../../../../fuzz/seeds/c/function.c"),
    include_str!("../../../../fuzz/seeds/c/matmul.c"),
];
const STRANGERS: &str = "0 -1 2147483647 0x8000000000000000 1e999 é \" ' \\ /* # ## ... sizeof struct union void \
    unsigned char static extern typedef break continue return ? : , ; ( ) [ ] { } * & ++ = NULL";

#[test]
fn mutants_of_c_are_read_or_refused() {
    let strangers: Vec<&str> = STRANGERS.split(' ').collect();
    for mut random in Random::cases(200) {
        let seed = if random.one_in(4) { *random.pick(&SEEDS) } else { SEEDS[0] };
        let is_word = |c: u8| c.is_ascii_alphanumeric() || c == b'_';
        let pieces = seed.as_bytes().chunk_by(|a, b| is_word(*a) && is_word(*b) || !b.is_ascii());
        let mut tokens: Vec<&str> = pieces.map(|it| std::str::from_utf8(it).unwrap()).collect();
        for _ in 0..random.between(0, 3) {
            let at = random.between(0, tokens.len() as i64 - 1) as usize;
            let is_alike = |it: &&str| is_word(it.as_bytes()[0]) == is_word(tokens[at].as_bytes()[0]);
            let alike: Vec<&str> = tokens.iter().copied().filter(is_alike).collect();
            match random.between(0, 4) {
                0 => drop(tokens.remove(at)),
                1 => tokens[at] = random.pick::<&str>(&strangers),
                _ => tokens[at] = random.pick::<&str>(&alike),
            }
        }
        let source = tokens.concat();
        if let Err(error) = script_from_c(&source) {
            let is_placed = source.get(error.span.start as usize..error.span.end as usize).is_some();
            assert!(is_placed && error.cause != Cause::Internal && source != seed, "{error:?} for\n{source}");
        }
    }
}
