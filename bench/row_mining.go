package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pacstream/engine/bitmap"
	"pacstream/engine/mining"
)

// mine counts every clause of width 3 with each kernel, mines two real tables beside pyfim, and follows 300 atoms.
func mine(ctx context.Context, l *lab) ([]line, error) {
	kernels, err := l.race(kernelSides()...)
	if err != nil {
		return nil, err
	}
	var lines []line
	portable := kernels[len(kernels)-1]
	for _, vector := range kernels[:len(kernels)-1] {
		goal := map[string]float64{"avx512": 8}[vector.name]
		lines = append(lines, cpuPerRecord.versus("mining, 64 atoms, "+vector.name, []result{vector, portable}, goal))
	}
	flights, err := l.flights()
	if err != nil {
		return nil, err
	}
	path, err := l.writeCSV(flights, len(flights.rows))
	if err != nil {
		return nil, err
	}
	tables := [][2]string{{"flights", path}}
	mushroom := filepath.Join(filepath.Dir(l.flightsPath), "mushroom.csv")
	if text, err := os.ReadFile(mushroom); err == nil {
		path, err := l.write(".csv", repeatRows(string(text), min(l.records, 1_000_000)))
		if err != nil {
			return nil, err
		}
		tables = append(tables, [2]string{"mushroom repeated", path})
	} else {
		log.Print("leaving out the mushroom table: there is no mushroom.csv beside the flights table")
	}
	for _, t := range tables {
		results, err := raceMiners(ctx, l, t[1])
		if err != nil {
			return lines, err
		}
		lines = append(lines, cpuPerRecord.versus("mining, "+t[0], results, 10))
	}
	if l.quick {
		return lines, nil
	}
	wide, err := followManyAtoms(ctx, l)
	return append(lines, wide...), err
}

// repeatRows repeats a table until it has at least so many rows.
func repeatRows(table string, rows int) string {
	header, body, _ := strings.Cut(strings.TrimSpace(table)+"\n", "\n")
	return header + "\n" + strings.Repeat(body, rows/strings.Count(body, "\n")+1)
}

// onlyClauses has the command do the work that its peers do. The repeated rows of these inputs stand for new ones.
var onlyClauses = []string{"--kinds", "clause", "--equal-records", "independent"}

// kernelSides count all clauses over 64 coins, each masked in a quarter of the records.
func kernelSides() (sides []side) {
	const atoms, words = 64, 1024
	space, rows, random := &mining.Space{Width: 3}, &mining.Rows{Records: 64 * words}, rand.NewPCG(1, 1)
	for i := range atoms {
		space.Atoms = append(space.Atoms, mining.Atom{Group: i})
	}
	for range words {
		items := make([]uint64, 2*atoms)
		for i := range atoms {
			half := random.Uint64()
			items[atoms+i] = half & random.Uint64()
			items[i] = random.Uint64() &^ items[atoms+i]
		}
		rows.Words = append(rows.Words, items...)
	}
	for _, kernel := range bitmap.CountKernels() {
		sides = append(sides, side{kernel.Name, func() (sample, error) {
			table, began, before := space.NewTable(kernel), time.Now(), cpuTime(os.Getpid())
			table.Add(rows, mining.InTurn)
			s := sample{CPU: cpuTime(os.Getpid()) - before, Wall: time.Since(began), Records: int(rows.Records), Counts: counts{}}
			for _, f := range table.Minimal(mining.Search{Epsilon: 1, Judge: func(mining.Counts) mining.Standing { return mining.Doubtful }}) {
				s.Counts[fmt.Sprint(f.Clause())] = clauseTally(f.Observed, f.Violations)
			}
			return s, nil
		}})
	}
	return sides
}

func clauseTally(observed, violations int64) tally {
	return tally{Proved: int(observed - violations), Refuted: int(violations)}
}

// mining runs a command that prints clauses as JSON, and keeps what it printed in a file.
func (l *lab) mining(ctx context.Context, keep string, command ...string) side {
	return side{"pacstream", func() (sample, error) {
		s, printed, err := runToEnd(ctx, []int{0}, command...)
		if err != nil {
			return s, err
		}
		var found struct {
			Records int
			Clauses []struct {
				Rule                 string
				Observed, Violations int64
			}
		}
		err = json.Unmarshal(printed, &found)
		s.Records, s.Counts = found.Records, counts{}
		for _, c := range found.Clauses {
			s.Counts[c.Rule] = clauseTally(c.Observed, c.Violations)
		}
		return s, errors.Join(err, os.WriteFile(keep, printed, 0o600))
	}}
}

func raceMiners(ctx context.Context, l *lab, path string) ([]result, error) {
	mined := filepath.Join(l.scratch, "mined.json")
	ours := l.mining(ctx, mined, slices.Concat([]string{l.pacstream, "mine", path, "--json"}, onlyClauses)...)
	if l.quick {
		return l.alternate(ours)
	}
	return l.race(ours, l.script(ctx, "pyfim", "peers/mining_pyfim.py", path, mined))
}

// followManyAtoms runs a `mine` block, and the command, on one core over vectors of 300 bits, each masked in 30% of the records, which obey 100
// clauses of width 3. The time includes reading the file, choosing the atoms and every search.
func followManyAtoms(ctx context.Context, l *lab) ([]line, error) {
	const fields, planted, distinct = 300, 100, 50_000
	random := rand.New(rand.NewPCG(2, 2))
	var text strings.Builder
	for range distinct {
		var values [fields]byte
		for i := range values {
			values[i] = byte('0' + random.IntN(2))
			if i%3 == 2 {
				values[i] |= values[i-1] & values[i-2]
			}
			if random.Float64() < 0.3 {
				text.WriteByte('*')
			} else {
				text.WriteByte(values[i])
			}
		}
		text.WriteByte('\n')
	}
	path, err := l.write(".txt", text.String())
	if err != nil {
		return nil, err
	}
	rules, err := l.write(".yaml", fmt.Sprintf("input: {format: vector}\nmine: {max_clauses: %d}", planted))
	if err != nil {
		return nil, err
	}
	var lines []line
	for _, way := range [][]string{{"block", "check", rules}, append([]string{"command", "mine", "--rules", rules}, onlyClauses...)} {
		command := slices.Concat([]string{"env", "GOMAXPROCS=1", l.pacstream}, way[1:], []string{"--json"}, slices.Repeat([]string{path}, max(l.records/distinct, 1)))
		results, err := l.race(l.mining(ctx, filepath.Join(l.scratch, "learned.json"), command...))
		if err != nil {
			return nil, err
		}
		if learned := len(results[0].samples[0].Counts); learned != planted {
			return nil, fmt.Errorf("%d clauses were learned, and %d planted", learned, planted)
		}
		speed, size := cpuPerRecord.versus("mining, 300 atoms, "+way[0], results, 0), memory.versus("mining, 300 atoms, "+way[0], results, 0)
		speed.goal, size.goal = verdict("5,000 ns", cpuPerRecord.median(results[0]) <= 5000), verdict("1 GB", memory.median(results[0]) <= 1000)
		lines = append(lines, speed, size)
	}
	return lines, nil
}
