// The page's only script. Without it there are no buttons, and a click selects the text.
for (const button of document.querySelectorAll(".copyable button")) {
  button.hidden = false;
  button.onclick = () => {
    getSelection().selectAllChildren(button.closest(".copyable").querySelector("pre"));
    // Unlike navigator.clipboard, this also works on a page that is served over plain HTTP.
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  };
  button.onblur = () => (button.textContent = "Copy");
}
