/** A table that the library's C includes too. The bundler gives its text. */
declare module '*.def' {
  const text: string;
  export default text;
}
