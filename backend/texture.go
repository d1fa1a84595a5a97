package backend

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// CUDA's limits for a 2-D texture, which hold on every backend.
const (
	MaxTextureWidth  = 131072
	MaxTextureHeight = 65536
)

// Texel is a float or a float4.
type Texel = cumath.Texel

// TextureOptions says how a texture is sampled.
type TextureOptions = cumath.Sampler

// Texture is a read-only 2-D table that kernels sample: a texture object on
// CUDA, and a bit-exact model of the texture unit on the CPU.
type Texture[T Texel] struct {
	_       [0]*T
	picture picture
}

// picture is a Texture without the type of its texels.
type picture struct {
	span
	width, height int
	opts          TextureOptions
}

// NewTexture copies height rows of width texels to dev.
func NewTexture[T Texel](dev Device, label string, width, height int, texels []T, opts TextureOptions) (Texture[T], error) {
	p, err := newPicture(dev, label, width, height, memview.Size[T]()/4, memview.As[float32](texels), opts)
	return Texture[T]{picture: p}, err
}

func newPicture(dev Device, label string, width, height, channels int, floats []float32, opts TextureOptions) (picture, error) {
	d, deviceErr := coreOf(dev)
	texels := len(floats) / channels
	if err := errors.Join(deviceErr, checkTexture(width, height, texels, opts)); err != nil {
		return picture{}, &Error{Op: "texture", Label: label, Err: err}
	}
	res, err := d.newResource("texture", label, 4*len(floats), func() (Memory, error) {
		return d.driver.NewTexture(width, height, channels, floats, opts)
	})
	if err != nil {
		return picture{}, err
	}
	return picture{span{res: res, n: texels, size: 4 * channels}, width, height, opts}, nil
}

func checkTexture(width, height, texels int, opts TextureOptions) error {
	switch {
	case width < 1 || width > MaxTextureWidth:
		return inputerr.Errorf("the width %d is outside CUDA's limits, 1 to %d", width, MaxTextureWidth)
	case height < 1 || height > MaxTextureHeight:
		return inputerr.Errorf("the height %d is outside CUDA's limits, 1 to %d", height, MaxTextureHeight)
	case texels != width*height:
		return inputerr.Errorf("%d texels do not make %d rows of %d", texels, height, width)
	case opts.Filter != cumath.Point && opts.Filter != cumath.Linear:
		return inputerr.Errorf("the filter %d is unknown", opts.Filter)
	case !slices.Contains([]cumath.Address{cumath.Wrap, cumath.Clamp, cumath.Mirror, cumath.Border}, opts.Address):
		return inputerr.Errorf("the address mode %d is unknown", opts.Address)
	}
	return nil
}

// Width is the number of texels in a row.
func (t Texture[T]) Width() int { return t.picture.width }

// Height is the number of rows.
func (t Texture[T]) Height() int { return t.picture.height }

// Options says how the texture is sampled.
func (t Texture[T]) Options() TextureOptions { return t.picture.opts }

// Device is the texture's device, and nil for the zero Texture.
func (t Texture[T]) Device() Device { return t.picture.device() }

// Data gives a twin the texels, to read only. Anywhere else it is nil on every backend.
func (t Texture[T]) Data() []T { return Buffer[T]{span: t.picture.span}.Data() }

// At is tex2D for a kernel or a twin that has the texture among its arguments. Anywhere
// else it gives zero on every backend.
func (t *Texture[T]) At(x, y float32) (zero T) {
	p := &t.picture
	if p.host == nil {
		return zero
	}
	return cumath.Tex2D(unsafe.Slice((*T)(p.host), p.n), p.width, p.height, p.opts, x, y)
}

// Close frees the texture once running calls are done with it. Closing twice is harmless.
func (t Texture[T]) Close() error { return t.picture.res.close() }
