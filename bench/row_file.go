package main

import "context"

// file counts the flights in an uncompressed CSV file, beside DuckDB, and times a small file.
func file(ctx context.Context, l *lab) ([]line, error) {
	w, err := l.flightWorkload(format{})
	if err != nil {
		return nil, err
	}
	results, err := raceOnFile(ctx, l, w, !l.quick)
	if err != nil {
		return nil, err
	}
	w.records = 1000
	small, err := raceOnFile(ctx, l, w, false)
	if err != nil {
		return nil, err
	}
	answer := wallTime.versus("file, 1,000 records", small, 0)
	answer.goal = verdict("50 ms", wallTime.median(small[0]) <= 50)
	return []line{
		wallPerRecord.versus("file", results, 1), cpuPerRecord.versus("file", results, 0), memory.versus("file", results, 0), answer,
	}, nil
}

func raceOnFile(ctx context.Context, l *lab, w workload, withPeer bool) ([]result, error) {
	path, err := l.writeCSV(w.table, w.records)
	if err != nil {
		return nil, err
	}
	sides := []side{l.checking(ctx, w, path)}
	if withPeer {
		sides = append(sides, l.script(ctx, "DuckDB", "peers/flights_duckdb.py", path))
	}
	return l.race(sides...)
}
