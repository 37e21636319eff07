// The package that `wasm-pack build js --target nodejs` makes, as another project's tests would use it.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

import { check, equiv, generate, makeLink, optimize, readLink } from "../pkg/loopscope_js.js";

const examples = new URL("../../examples/", import.meta.url);
const example = (name) => readFileSync(new URL(name, examples), "utf8");
const base = "https://example.org/loopscope/";

test("generate gives each target, at any step", () => {
  const script = example("tiled_matmul.py");
  assert.match(generate(script, "opencl"), /barrier\(CLK_LOCAL_MEM_FENCE\)/);
  assert.doesNotMatch(generate(script, "opencl", 1), /barrier/);
  assert.match(generate(script, "wgsl"), /@compute/);
  assert.match(generate(script, "cuda"), /__global__/);
  assert.match(generate(script, "c"), /for \(int/);
});

test("generate throws the line and the cause", () => {
  const script = "knl = lp.make_kernel('{[i]: 0 <= i < n}', 'y[i] = i')\nknl = lp.split_iname(knl, 'j', 4)";
  assert.throws(() => generate(script, "c"), /line 2: no iname `j`/);
  assert.match(generate(script, "c", 1), /y\[i\] = i/);
  assert.throws(() => generate(script, "fortran"), /target must be/);
  assert.throws(() => generate(example("saxpy.py"), "c", 99), /has only/);
});

test("check refutes a wrong step with a witness", () => {
  const { steps, diagnostics } = check(example("wrong_interchange.py"));
  const wrong = steps.find((step) => step.verdict === "changes");
  assert.equal(wrong.witness.kind, "reordered");
  assert.deepEqual(diagnostics.filter((it) => it.severity === "error").map((it) => it.line), [wrong.line]);
});

test("equiv compares C with a script, and places a witness and an error", () => {
  const script = "knl = lp.make_kernel('{[i]: 0 <= i < n}', 'y[i] = 2*x[i]')";
  const c = (name, factor) => `void ${name}(int n, int *x, int *y) {\n for (int i = n; i-- > 0;)\n y[i] = ${factor} * x[i]; }\n`;
  assert.equal(equiv(script, c("f", 2)).verdict, "equal");
  const both = c("f", 2) + c("g", 3);
  assert.deepEqual(equiv(both, both, "f", "g").witness.lines, [3, 6]);
  const { verdict, diagnostics } = equiv(script, both);
  assert.deepEqual([verdict, diagnostics[0].source, diagnostics[0].line], [null, 2, 4]);
});

test("optimize adds proved steps to C, and refuses what it does not know", () => {
  const c = "void f(int n, float a[n][n]) {\n for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) a[i][j] *= 2; }\n";
  const { script, sizes, tactics } = optimize(c, { for: "cpu", params: { n: 3000 } });
  assert.deepEqual(sizes, { n: 3000 });
  assert.ok(script.includes(tactics[0].steps[0].line));
  assert.deepEqual(new Set(check(script).steps.slice(1).map((step) => step.verdict)), new Set(["preserves"]));
  assert.throws(() => optimize(c, { for: "fpga" }), /must be cpu or gpu/);
  assert.throws(() => optimize(c.replace("*= 2", "*= "), { for: "gpu" }), /line 2/);
});

test("a link gives back what it was made of, and a cut one says so", () => {
  const link = { script: "# größer\n", step: 2, target: "wgsl", params: { n: 64 }, seed: 7 };
  const { release, ...read } = readLink(makeLink(base, link));
  assert.deepEqual(read, link);
  assert.match(release, /^\d+\.\d+/);
  assert.throws(() => readLink(makeLink(base, link).slice(0, -5)), /cut short/);
  assert.throws(() => makeLink(base, { source: "" }), /unknown field `source`/);
});

test("each example's link is under 2,000 characters", () => {
  const names = readdirSync(examples, { recursive: true }).filter((name) => name.endsWith(".py"));
  assert.ok(names.length > 10);
  assert.deepEqual(names.filter((name) => makeLink(base, { script: example(name) }).length >= 2000), []);
});
