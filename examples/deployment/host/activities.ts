export async function ship(orderId: string): Promise<string> {
  return `shipped ${orderId}`;
}
