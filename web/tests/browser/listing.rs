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
fn highlighting_tells_types_from_names_and_escapes_the_text() {
    let html = highlight("for (int32_t i = 0; i < f32(i0); ) /* <b>größe &lt; */ barrier(1.5f);");
    assert_eq!(
        html.replace("<span class=\"tok-", "[").replace("\">", " ").replace("</span>", "]"),
        "[keyword for] ([type int32_t] i = [number 0]; i &lt; [type f32](i0); ) \
         [comment /* &lt;b&gt;größe &amp;lt; */] [parallel barrier]([number 1.5f]);"
    );
}
