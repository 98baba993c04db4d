// REPLACE THIS FILE with your own sign-in. Here a cookie names the user, and nobody needs a password.
import { Hono } from 'hono';
import { setCookie } from 'hono/cookie';
import { parse } from 'hono/utils/cookie';

export interface User {
  name: string;
  tenant: string;
  roles: string[];
}

export const USERS: User[] = [
  { name: 'amy', tenant: 'acme', roles: [] },
  { name: 'ann', tenant: 'acme', roles: ['approver'] },
  { name: 'art', tenant: 'acme', roles: ['controller', 'operator'] },
  { name: 'gil', tenant: 'globex', roles: [] },
  { name: 'gus', tenant: 'globex', roles: ['approver'] },
  { name: 'gwen', tenant: 'globex', roles: ['controller', 'operator'] },
];

export function signedIn(request: Request): User | undefined {
  const { user } = parse(request.headers.get('cookie') ?? '');
  return USERS.find(({ name }) => name === user);
}

export const signIn = new Hono().get('/:name', (context) => {
  setCookie(context, 'user', context.req.param('name'), { httpOnly: true, sameSite: 'Lax' });
  return context.redirect('/ops/');
});
