/** Tests copy the app, and change this in the copy: a later deploy. */
export const edition: 'first' | 'second' | 'third' | 'careless' = 'first';
