//! Random routines that the standard allows: no subscript leaves its array, and no number overflows.

use base::random::Random;

/// Each array with its lower bounds.
const ARRAYS: [(&str, [i64; 2]); 3] = [("k", [1, 1]), ("x", [0, -2]), ("y", [1, 3])];

pub fn routine(random: Random) -> String {
    let seed = random.seed;
    let mut writer = Writer { random, counters: Vec::new(), labels: 0 };
    format!(
        "subroutine r{seed}(n, k, x, y)
         integer k(n,n); double precision x(0:n-1,-2:n-3), d; real y(n,3:n+2)
         i = 1; j = 1; l = 1; m = 2; s = 0.5; d = 0.1
         {}k(n,1) = i + 10*j + 100*l + 1000*m; y(n,3) = y(n,3) + s; x(0,-2) = x(0,-2) + d
         end\n",
        writer.block(3)
    )
}

struct Writer {
    random: Random,
    /// Those of the loops around this point. Each lies between 1 and `n`.
    counters: Vec<&'static str>,
    labels: u32,
}

impl Writer {
    fn pick(&mut self, choices: &str) -> String {
        self.random.pick(&choices.split('|').collect::<Vec<_>>()).to_string()
    }

    /// One of the patterns, with something random for each capital letter in it.
    fn filled(&mut self, patterns: &str, depth: u32) -> String {
        let pattern = self.pick(patterns);
        let part = |letter| match letter {
            'I' => self.integer(depth),
            'R' => self.real(depth),
            'C' => self.condition(depth),
            'P' => self.position(),
            'A' => self.section(None),
            'B' => self.block(depth),
            _ => letter.to_string(),
        };
        pattern.chars().map(part).collect()
    }

    /// From 1 to `n`.
    fn position(&mut self) -> String {
        let counter = if self.counters.is_empty() { "n" } else { *self.random.pick(&self.counters) };
        self.pick("#|#|#|#|n+1-#|(#+1)/2|1|n|max(1,#-1)|mod(#,n)+1|modulo(m,n)+1").replace('#', counter)
    }

    fn element(&mut self, array: usize) -> String {
        let (name, lower) = ARRAYS[array];
        format!("{name}({}+({}),{}+({}))", self.position(), lower[0] - 1, self.position(), lower[1] - 1)
    }

    /// Of `n - 1` elements.
    fn section(&mut self, array: Option<usize>) -> String {
        let (name, lower) = ARRAYS[array.unwrap_or(self.random.between(0, 2) as usize)];
        let along = self.random.between(0, 1) as usize;
        let range = self.pick("1#:n-1#|2#:n#|n#:2#:-1").replace('#', &format!("+({})", lower[along] - 1));
        let at = format!("{}+({})", self.position(), lower[1 - along] - 1);
        if along == 0 { format!("{name}({range},{at})") } else { format!("{name}({at},{range})") }
    }

    fn integer(&mut self, depth: u32) -> String {
        match depth {
            0 if self.random.one_in(3) => self.element(0),
            0 => self.filled("P|m|n|i|j|3|7|(-2)", 0),
            _ => self.filled(
                "I|(I+I)|(I-I)|mod(I*I,97)|(I/3)|(I/(-2))|(I/(abs(I)+1))|mod(I,4)|modulo(I,5)|modulo(I,-3)|sign(I,I)\
                 |max(I,I)|min(I,I,2)|dim(I,I)|nint(mod(R,9.))|int(mod(R,9d0))|floor(mod(R,5.))|merge(I,I,C)|count(A>0)",
                depth - 1,
            ),
        }
    }

    fn real(&mut self, depth: u32) -> String {
        match (depth, self.random.between(1, 3)) {
            (0, array @ 1..=2) => self.element(array as usize),
            (0, _) => self.pick("s|d|0.1|0.3d0|2.5|1e-2|1.1_8"),
            _ => self.filled(
                "R|(R+R)|(R-R*R)|(R*I)|(I-R)|(R/(abs(R)+1))|(R/3)|(-R)|(mod(R,3.)+s)**2|(mod(R,2.)+d)**5|(abs(R)+s*s+1)**(-3)\
                 |sqrt(abs(R))|real(R)|dble(R)|real(I)|max(dble(R),d)|sign(s,real(R)+0.125)|anint(R)|modulo(dble(R),0.7d0)\
                 |(mod(abs(R),1.)+1)**mod(I,9)|sum(A*0.5)|dot_product(A,A+s)",
                depth - 1,
            ),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        match depth {
            0 => self.filled("I<I|R>R|P==P|P.ge.2|I/=I|R<=I", 0),
            _ => self.filled("C|I>I|R<R|(C.and.C)|(C.or..not.C)|(C.eqv.C)|any(A>1)", depth - 1),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        (0..self.random.between(1, 3)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let (array, inner) = (self.random.between(0, 2) as usize, depth.saturating_sub(1));
        match self.random.between(if depth == 0 { 5 } else { 0 }, 11) {
            0..=2 => self.do_loop(inner),
            3 => self
                .filled("if (C) then\nBend if|if (C) then\nBelse if (C) then\nBelse\nBend if", inner.min(1)),
            4 => {
                self.labels += 1;
                let label = self.labels.to_string();
                let patterns =
                    "if (C) go to #\nB# continue|select case (I)\ncase (:0)\nBcase (2,4:6)\nBend select";
                self.filled(&patterns.replace('#', &label), inner.min(1))
            }
            5 if !self.counters.is_empty() => {
                self.filled("if (C) cycle|if (C) exit|if (C.and.m==3) return", 0)
            }
            5 | 6 => self.filled("m = mod(I,50)|m = P+1|m = m+1|m = m-n|s = mod(R,16.)|d = mod(R,16d0)", 2),
            7 => {
                let target = self.section(Some(array));
                self.filled("# = mod(A+A*R,32.)|# = A|where (A>0) # = mod(A-R,32.)", 0).replace('#', &target)
            }
            _ => format!("{} = {}", self.element(array), self.filled("mod(I,100)|mod(R,64.)", 2)),
        }
    }

    fn do_loop(&mut self, depth: u32) -> String {
        let counter = ["i", "j", "l"][self.counters.len()];
        let heading =
            self.filled("1, n|1, n|P, n|1, P|P, P|n, 1, -1|P, n, 2|n, P, -3|P, P, 1+mod(abs(m),2)", 0);
        self.counters.push(counter);
        let body = self.block(depth);
        self.counters.pop();
        format!("do {counter} = {heading}\n{body}end do")
    }
}
