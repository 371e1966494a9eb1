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
	answer := wallTime.versus("flights, CSV, 1,000 records", small, 0)
	answer.goal = verdict("50 ms", wallTime.median(small[0]) <= 50)
	return []line{
		cpuPerRecord.versus("flights, CSV", results, 3), memory.versus("flights, CSV", results, 0), answer,
	}, nil
}

// parquetFile counts the flights in a Parquet file that DuckDB wrote, beside DuckDB.
func parquetFile(ctx context.Context, l *lab) ([]line, error) {
	if l.quick { // which has no DuckDB to write it
		return nil, nil
	}
	w, err := l.flightWorkload(format{})
	if err != nil {
		return nil, err
	}
	table, err := l.writeCSV(w.table, w.records)
	if err != nil {
		return nil, err
	}
	python, err := l.python()
	if err != nil {
		return nil, err
	}
	const script = "peers/flights_duckdb.py"
	path := table + ".parquet"
	if _, err := output(ctx, python, script, table, path); err != nil {
		return nil, err
	}
	results, err := l.race(l.checking(ctx, w, path), l.script(ctx, "DuckDB", script, path))
	if err != nil {
		return nil, err
	}
	return []line{cpuPerRecord.versus("Parquet", results, 1), wallPerRecord.versus("Parquet", results, 0), memory.versus("Parquet", results, 0)}, nil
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
