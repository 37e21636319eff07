// Files that are dropped anywhere on the page.

/** `receive` also hears which of the editors in view they fell on, if any. */
export function onDrop(receive: (files: File[], editor: number | undefined) => void): void {
  const mark = (isOver: boolean): void => { document.body.classList.toggle("dropping", isOver); };
  const listen = (kind: "dragover" | "drop", act: (event: DragEvent, files: File[]) => void): void => {
    // CodeMirror would put the file's text at the pointer, and the browser would leave the page for it.
    addEventListener(kind, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      act(event, [...event.dataTransfer.files]);
    }, { capture: true });
  };
  listen("dragover", () => { mark(true); });
  addEventListener("dragleave", (event) => { if (!event.relatedTarget) mark(false); });
  listen("drop", ({ target }, files) => {
    mark(false);
    const editors = [...document.querySelectorAll("main:not([hidden]) .editor")];
    const at = editors.findIndex((editor) => target instanceof Node && editor.contains(target));
    receive(files, at < 0 ? undefined : at);
  });
}
