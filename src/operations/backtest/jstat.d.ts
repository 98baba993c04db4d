// The part of jStat that is used. It comes with no types.
declare module 'jstat' {
  const jStat: {
    mean(values: readonly number[]): number;
    /** With `isSample`, the divisor is one less than the count. */
    stdev(values: readonly number[], isSample?: boolean): number;
    normal: { inv(probability: number, mean: number, deviation: number): number };
    studentt: { inv(probability: number, degreesOfFreedom: number): number };
  };
  export default jStat;
}
