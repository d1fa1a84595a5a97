package main

import (
	"context"
	"errors"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

// phantom is what the light meets.
type phantom struct {
	labels         []uint8
	tissues        []tissue
	detectorRadius float32
}

// withTumour has a ball that absorbs more, 8 mm beneath the beam.
func withTumour() phantom {
	p := phantom{make([]uint8, voxels), []tissue{{Absorbs: 0.02, Scatters: 1}, {Absorbs: 0.2, Scatters: 1.5}}, 0.5}
	for voxel := range p.labels {
		x, y, z := voxel%side-side/2, voxel/side%side-side/2, voxel/side/side-8
		if x*x+y*y+z*z <= 4*4 {
			p.labels[voxel] = 1
		}
	}
	return p
}

// shine adds the photons from first up to end to the dose, and gives their hits to take, in order.
func (p phantom) shine(ctx context.Context, dev backend.Device, dose reduce.Tally[float32], seed, first, end uint64, take func([]hit) error) error {
	const batch = 1 << 22
	args := doseArgs{Dose: dose, Seed: seed, DetectorRadius: p.detectorRadius}
	for _, t := range p.tissues {
		args.Densest = max(args.Densest, t.Absorbs+t.Scatters)
	}
	var labelsErr, tissuesErr, hitsErr error
	args.Labels, labelsErr = backend.AllocFrom(dev, "labels", p.labels)
	defer args.Labels.Close()
	args.Tissues, tissuesErr = backend.AllocFrom(dev, "tissues", p.tissues)
	defer args.Tissues.Close()
	args.Hits, hitsErr = reduce.NewList[hit](dev, "hits", int(min(batch, end-first)))
	defer args.Hits.Close()
	if err := errors.Join(labelsErr, tissuesErr, hitsErr); err != nil {
		return err
	}
	for args.First = first; args.First < end; args.First += batch {
		if err := followKernel.Run(ctx, dev, int(min(batch, end-args.First)), args); err != nil {
			return err
		}
		if err := drain(ctx, args.Hits, take); err != nil {
			return err
		}
	}
	return nil
}

func drain(ctx context.Context, list reduce.List[hit], take func([]hit) error) error {
	view, err := list.Buffer(ctx)
	if err != nil {
		return err
	}
	hits := make([]hit, view.Len())
	if err := view.Download(hits); err != nil {
		return err
	}
	return errors.Join(take(hits), list.Clear(ctx))
}
