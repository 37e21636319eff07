//! The instructions of matrix units, as CUDA functions around inline PTX.

use ir::kernel::{Dtype, Scalar};
use ir::typed::{Term, TermKind};

use super::Emitter;
use crate::program::{Descriptor, UnitOperation};

const LOAD: &str = r#"// The warp loads four blocks of 8 x 8 16-bit values. Each lane points at one row, and gets two values of each block.
__device__ uint4 NAME(const void *row) {
  uint4 r;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4$1.shared.b16 {%0, %1, %2, %3}, [%4];"
      : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w)
      : "r"((unsigned)__cvta_generic_to_shared(row)) : "memory");
  return r;
}"#;

const PACK: &str = r#"// Puts 16-bit values two to a register, before any instruction that follows.
__device__ uint4 NAME(unsigned a, unsigned b, unsigned c, unsigned d, unsigned e, unsigned f, unsigned g, unsigned h) {
  uint4 r = {a | b << 16, c | d << 16, e | f << 16, g | h << 16};
  asm volatile("" : "+r"(r.x), "+r"(r.y), "+r"(r.z), "+r"(r.w));
  return r;
}"#;

const PRODUCT: &str = r#"// The warp adds a product of 16 x 16 and 16 x 8 values to its sums, of which each lane holds four.
__device__ void NAME(float &c0, float &c1, float &c2, float &c3,
    unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned b0, unsigned b1) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.$1.$1.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c0), "+f"(c1), "+f"(c2), "+f"(c3)
      : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
}"#;

const DESCRIBE: &str = r#"// Tells wgmma of a matrix in shared memory: its start, two offsets in bytes, and its swizzle.
__device__ unsigned long long NAME(const void *first, int leading, int stride, int swizzle) {
  const unsigned start = (unsigned)__cvta_generic_to_shared(first) / 16 % 0x4000;
  return (start | leading / 16 << 16) | (unsigned long long)(stride / 16 | (unsigned)swizzle << 30) << 32;
}"#;

const PIN: &str = r#"// Keeps the compiler from moving a use of the sums across this point.
template <class T> __device__ void NAME(T &sums) {
  #pragma unroll
  for (int i = 0; i < sizeof sums / 4; ++i) asm volatile("" : "+f"(((float *)&sums)[i]) :: "memory");
}"#;

impl Emitter<'_> {
    pub(super) fn unit(&mut self, operation: &UnitOperation, operands: &[Term]) {
        match *operation {
            UnitOperation::Load { result, transposed } => {
                let (name, flag) = if transposed { ("ldmatrix_trans.", ".trans") } else { ("ldmatrix.", "") };
                let function = self.template(name, &LOAD.replace("$1", flag));
                let call = format!("{function}(&{})", self.operands(operands));
                self.bind(&result, &Dtype::Vector(Scalar::U32, 4), &call);
            }
            UnitOperation::Pack { result } => {
                let call = format!("{}({})", self.template("pack.", PACK), self.operands(operands));
                self.bind(&result, &Dtype::Vector(Scalar::U32, 4), &call);
            }
            UnitOperation::Product(scalar) => {
                let name = scalar.short_name();
                let function = self.template(&format!("mma_{name}."), &PRODUCT.replace("$1", name));
                let call = format!("{function}({});", self.operands(operands));
                self.out.line(call);
            }
            UnitOperation::WideProduct { scalar, rows, columns } => {
                self.wide_product(scalar, rows, columns, operands)
            }
            UnitOperation::Open => {
                self.pin(operands);
                self.ptx("wgmma.fence.sync.aligned");
            }
            UnitOperation::Close => self.ptx("wgmma.commit_group.sync.aligned"),
            UnitOperation::Wait(pending) => {
                self.ptx(&format!("wgmma.wait_group.sync.aligned {pending}"));
                self.pin(operands);
            }
            UnitOperation::Publish => self.ptx("fence.proxy.async.shared::cta"),
        }
    }

    fn ptx(&mut self, instruction: &str) {
        self.out.line(format!("asm volatile(\"{instruction};\" ::: \"memory\");"));
    }

    fn pin(&mut self, sums: &[Term]) {
        for array in sums.iter().filter_map(Term::name_read) {
            let call = format!("{}({});", self.template("pin.", PIN), self.names.variable(&array));
            self.out.line(call);
        }
    }

    /// A load is spelt as its place.
    fn operands(&mut self, operands: &[Term]) -> String {
        let spell = |operand: &Term| match operand.kind() {
            TermKind::Load(place) => self.place(place),
            _ => self.term(operand).text,
        };
        operands.iter().map(spell).collect::<Vec<_>>().join(", ")
    }

    fn wide_product(
        &mut self,
        scalar: Scalar,
        rows: Option<Descriptor>,
        columns: Descriptor,
        operands: &[Term],
    ) {
        let described = Vec::from_iter(rows.into_iter().chain([columns]));
        let (plain, starts) = operands.split_at(operands.len() - described.len());
        let mut arguments = self.operands(plain);
        for (descriptor, start) in described.iter().zip(starts.chunks(1)) {
            let Descriptor { leading, stride, row, .. } = descriptor;
            let swizzle = [16, 128, 64, 32].iter().position(|it| it == row).unwrap_or(0);
            let (function, start) = (self.template("describe.", DESCRIBE), self.operands(start));
            arguments += &format!(", {function}(&{start}, {leading}, {stride}, {swizzle})");
        }
        let sums = plain.len() - if rows.is_some() { 0 } else { 4 };
        let order = |it: &Descriptor| if it.transposed { 't' } else { 'n' };
        let name = format!(
            "wgmma_{}_{}{}_{}.",
            2 * sums,
            rows.as_ref().map_or('r', order),
            order(&columns),
            scalar.short_name()
        );
        let function = self.template(&name, &wide_definition(scalar, sums, &described));
        self.out.line(format!("{function}({arguments});"));
    }
}

/// With one descriptor, the rows are in registers.
fn wide_definition(scalar: Scalar, sums: usize, described: &[Descriptor]) -> String {
    let listed = |pattern: &str, between: &str| {
        let items: Vec<_> = (0..sums).map(|at| pattern.replace('#', &at.to_string())).collect();
        items.chunks(8).map(|line| line.join(", ")).collect::<Vec<_>>().join(between)
    };
    let [a0, a1, a2, a3, last] = [0, 1, 2, 3, 4].map(|at| sums + at);
    let (parameters, operands, inputs) = match described.len() {
        1 => (
            "unsigned a0, unsigned a1, unsigned a2, unsigned a3",
            format!("{{%{a0}, %{a1}, %{a2}, %{a3}}}, %{last}"),
            r#""r"(a0), "r"(a1), "r"(a2), "r"(a3)"#,
        ),
        _ => ("unsigned long long a", format!("%{a0}, %{a1}"), r#""l"(a)"#),
    };
    let orders: String = described.iter().map(|it| if it.transposed { ", 1" } else { ", 0" }).collect();
    let (columns, name) = (2 * sums, scalar.short_name());
    format!(
        r#"// Four warps start to add a product of 64 x 16 and 16 x {columns} values to their sums.
__device__ void NAME(
    {},
    {parameters}, unsigned long long b) {{
  asm volatile("wgmma.mma_async.sync.aligned.m64n{columns}k16.f32.{name}.{name} {{"
      "{}"
      "}}, {operands}, 1, 1, 1{orders};"
      : {}
      : {inputs}, "l"(b) : "memory");
}}"#,
        listed("float &c#", ",\n    "),
        listed("%#", ", \"\n      \""),
        listed("\"+f\"(c#)", ",\n        ")
    )
}
