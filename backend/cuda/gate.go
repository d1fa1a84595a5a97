//go:build cgo && linux

package cuda

import (
	"regexp"

	"github.com/lockstep/lockstep/backend"
)

// A hand-written kernel knows nothing of queues. So a stream launches a copy of its PTX, in which the entry has a
// backend.Gate as a third parameter, and starts by obeying it. The first thread alone reads the stop flag, which is far away.

const gateWords = 3

const gateParameter = ",\n\t.param .align 8 .b8 lockstep_gate[24]\n"

const gatePrologue = `
	{
	.reg .pred %gate_so;
	.reg .b32 %gate_thread, %gate_block;
	.reg .b64 %gate_word, %gate_ticket, %gate_other;
	ld.param.u64 %gate_word, [lockstep_gate];
	ld.param.u64 %gate_ticket, [lockstep_gate+8];
	ld.global.u64 %gate_other, [%gate_word];
	setp.lt.u64 %gate_so, %gate_other, %gate_ticket;
	@%gate_so ret;
	ld.param.u64 %gate_other, [lockstep_gate+16];
	mov.u32 %gate_thread, %tid.x;
	mov.u32 %gate_block, %ctaid.x;
	or.b32 %gate_thread, %gate_thread, %gate_block;
	setp.ne.u64 %gate_so, %gate_other, 0;
	setp.eq.and.u32 %gate_so, %gate_thread, 0, %gate_so;
	@%gate_so ld.volatile.global.u32 %gate_thread, [%gate_other];
	setp.ne.and.u32 %gate_so, %gate_thread, 0, %gate_so;
	@%gate_so st.volatile.global.u64 [%gate_word], %gate_ticket;
	}
`

// withGate reports false if it cannot find the entry's parameters and body.
func withGate(ptx, entry string) (gated string, ok bool) {
	heading := regexp.MustCompile(`\.entry ` + regexp.QuoteMeta(entry) + `\([^(),]+,[^(),]+(\))[^{};]*\{`)
	at := heading.FindStringSubmatchIndex(ptx)
	if at == nil {
		return "", false
	}
	endOfParameters, startOfBody := at[2], at[1]
	return ptx[:endOfParameters] + gateParameter + ptx[endOfParameters:startOfBody] + gatePrologue + ptx[startOfBody:], true
}

// functionFor is nil if the launch needs a gate, and cannot be given one.
func (d *driver) functionFor(p *backend.Program, hasGate bool, argBytes int) (*function, error) {
	const mostParameterBytes, itemBytes = 4096, 16
	if !hasGate {
		return d.function(p)
	}
	known, isKnown := d.gated.Load(p)
	if !isKnown {
		var program *backend.Program
		if ptx, ok := withGate(p.PTX, p.Entry); ok && itemBytes+argBytes+8*gateWords <= mostParameterBytes {
			program = &backend.Program{Name: p.Name, Entry: p.Entry, PTX: ptx}
		}
		known, _ = d.gated.LoadOrStore(p, program)
	}
	if program := known.(*backend.Program); program != nil {
		return d.function(program)
	}
	return nil, nil
}
