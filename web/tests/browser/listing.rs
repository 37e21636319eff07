//! The code as the page gets it.

use loopscope_core::Target;
use loopscope_web::highlight::highlight;
use loopscope_web::jobs::{Change, Compile, Job};
use wasm_bindgen_test::wasm_bindgen_test;

#[wasm_bindgen_test]
async fn a_diff_passes_over_indentation() {
    let source = "knl = lp.make_kernel('{[i, j]: 0 <= i, j < 8}', 'a[i, j] = 1')\n\
                  knl = lp.prioritize_loops(knl, 'j, i')";
    let job = Compile { source: source.into(), step: None, target: Target::C, diff: true };
    let lines = job.run().await.unwrap().listing.unwrap().unwrap().lines;
    let changed: Vec<_> = lines.iter().filter(|line| line.change != Change::Kept).collect();
    assert_eq!(changed.len(), 2);
    assert_eq!(changed[0].text.trim(), changed[1].text.trim());
    assert_ne!(changed[0].change, changed[1].change);
}

#[wasm_bindgen_test]
fn highlighting_keeps_the_text_and_tells_types_from_names() {
    let line = "for (int32_t i = 0; i < f32(i0); ) /* größe */ barrier(1.5f);";
    let pieces = highlight(line);
    assert_eq!(pieces.iter().map(|(_, text)| *text).collect::<String>(), line);
    let of =
        |class: &str| pieces.iter().filter(|piece| piece.0 == class).map(|piece| piece.1).collect::<Vec<_>>();
    assert_eq!(of("tok-type"), ["int32_t", "f32"]);
    assert_eq!(of("tok-number"), ["0", "1.5f"]);
    assert_eq!(of("tok-comment"), ["/* größe */"]);
    assert_eq!(of("tok-parallel"), ["barrier"]);
}
