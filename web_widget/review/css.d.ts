/** The bundler reads a stylesheet as text. */
declare module "*.css" {
  const stylesheet: string;
  export default stylesheet;
}
