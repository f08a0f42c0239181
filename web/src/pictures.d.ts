/** Made in vite.config.ts. */
declare module "virtual:pictures" {
  const addresses: Record<string, string>;
  export default addresses;
}
