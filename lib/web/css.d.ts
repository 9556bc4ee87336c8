// The bundler gathers imported style sheets into the page's one CSS file.
declare module "*.css";

declare module "temml/dist/Temml-Local.css" {
  const text: string;
  export default text;
}
