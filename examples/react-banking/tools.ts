import { tool } from 'polder';
import { z } from 'zod';

const TRANSACTIONS = [
  { date: '2025-05-25', amount: -100, description: 'Grocery Store' },
  { date: '2025-05-31', amount: 1000, description: 'Salary Deposit' },
  { date: '2025-06-10', amount: -500, description: 'Rent Payment' },
  { date: '2025-06-13', amount: -200, description: 'Utilities' },
];

export const getTransactions = tool({
  name: 'get_transactions',
  description: 'List the transactions between two dates, both included (demo data). Spending is negative.',
  input: z.object({ startDate: z.iso.date(), endDate: z.iso.date() }),
  effect: 'read',
  execute: ({ startDate, endDate }) => TRANSACTIONS.filter(({ date }) => startDate <= date && date <= endDate),
});

export const calculateSum = tool({
  name: 'calculate_sum',
  description: 'Add up amounts.',
  input: z.object({ amounts: z.array(z.number()) }),
  effect: 'read',
  execute: ({ amounts }) => amounts.reduce((sum, amount) => sum + amount, 0),
});
