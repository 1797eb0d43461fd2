// The second click of a double click can land on the next page, on another row's button.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button, a")) event.preventDefault();
});

// A page that Back brings out of memory shows things as they no longer are.
addEventListener("pageshow", (event) => event.persisted && location.reload());
