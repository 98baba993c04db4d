// Loaded before a server that would listen on every interface. It prints the port that the server gets.
import { Server } from 'node:http';

const { listen } = Server.prototype;
Server.prototype.listen = function () {
  return listen.call(this, 0, '127.0.0.1', () => console.log(this.address().port));
};
