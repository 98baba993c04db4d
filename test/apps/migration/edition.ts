/** Tests copy the app, and change this in the copy: an earlier or a later deploy. */
export const edition: 'first' | 'second' | 'third' | 'careless' = 'second';
