// Stands for a connection pool.
export interface Database {
  findOrder(id: string): Promise<{ id: string; total: number } | null>;
}

export function openDatabase(totals: Record<string, number> = { 'A-1': 40, 'A-2': 900 }): Database {
  return { findOrder: async (id) => (totals[id] === undefined ? null : { id, total: totals[id] }) };
}
