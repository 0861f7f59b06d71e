"""A picture is a list of numbers."""

from common import arguments, row_of_axes, sample_photo, save

import linlearn as ll

args = arguments(__doc__, picture="a picture of your own")
photo = args.picture or sample_photo("china")

x = ll.image_to_vector(photo, size=(32, 32))
print(f"32 × 32 pixels × 3 colours = {len(x):,} numbers.")
print(f"The top left pixel has blue, green and red {x[:3].tolist()}.")

whole, *panels = row_of_axes(4, 2.5, 2.6)
ll.plots.show_picture(photo, "the photo", ax=whole)
ways = {
    "default": {},
    "area, crop": {"area": True, "crop": True},
    "area, gray": {"area": True, "gray": True},
}
for ax, (name, options) in zip(panels, ways.items()):
    x = ll.image_to_vector(photo, size=(32, 32), **options)
    ll.plots.show_picture(
        ll.vector_to_image(x, size=(32, 32)), f"{name}\n{len(x):,} numbers", ax=ax
    )
save(args.out, "vectors.png")
