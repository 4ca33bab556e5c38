// JupyterLab takes Enter, the arrows and letters as its own shortcuts, even from a widget's menu.
// This gives them to the widget, and leaves Escape, Shift+Enter, Ctrl+S and the like to JupyterLab.
window.tokcountsKeys ??= (event) => {
  const { key, ctrlKey, metaKey, altKey, shiftKey, target } = event;
  const isCommand = ctrlKey || metaKey || altKey || key === "Escape" || (shiftKey && key === "Enter");
  if (target.closest?.(".tc-live")) target.toggleAttribute("data-lm-suppress-shortcuts", !isCommand);
};
window.addEventListener("keydown", window.tokcountsKeys, true);
