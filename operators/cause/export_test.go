package cause

// SampleBytes lets a test reach the bound with few records.
var SampleBytes = &sampleBytes
