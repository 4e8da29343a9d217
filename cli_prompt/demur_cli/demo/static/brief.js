// Dismissing a story resembles the verdict "omit". It may raise the question, and is never an answer.
for (const button of document.querySelectorAll(".dismiss")) {
  button.addEventListener("click", () => {
    const dismissed = button.ariaPressed !== "true";
    button.ariaPressed = String(dismissed);
    button.closest("li").querySelector("demur-button").acted(dismissed ? "omit" : "include");
  });
}
