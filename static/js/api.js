// Starts Swagger UI on the API's reference page.
const node = document.getElementById("reference");
const dark = matchMedia("(prefers-color-scheme: dark)");
const followTheme = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.addEventListener("change", followTheme);
followTheme();

function accessibility({ React: { createElement } }) {
  // The default layout brings a title and a <main> of its own, and the page has both.
  const Layout = ({ getComponent, specSelectors }) => {
    const parts = specSelectors.specStr() ? ["SvgAssets", "AuthorizeBtnContainer", "operations"] : ["errors"];
    return createElement("div", { className: "swagger-ui" }, ...parts.map((name) => createElement(getComponent(name, true))));
  };
  // The button that folds a field has no name of its own.
  const name = createElement("span", { className: "unseen" }, "Details");
  const ModelCollapse = (Original) => (props) => createElement(Original, { ...props, title: props.title || name });
  return { components: { Layout }, wrapComponents: { ModelCollapse } };
}

SwaggerUIBundle({
  domNode: node,
  url: node.dataset.schema,
  plugins: [accessibility],
  layout: "Layout",
  defaultModelRendering: "model",
  defaultModelExpandDepth: 3,
});
