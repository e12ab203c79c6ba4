namespace Vrflow.Core
{
    /// <summary>A copy of a velocity in m/s, for the app's own shaders. It does not read the basis again.</summary>
    sealed class SiVelocity
    {
        readonly Kit kit;
        readonly IMaterial material;
        ITexture texture;
        (FieldTexture Field, int Version) copied;

        public SiVelocity(Kit kit) => (this.kit, material) = (kit, kit.Material("Units"));

        public ITexture Of(FieldTexture field)
        {
            if (copied.Field == field && copied.Version == field.Version) return texture;
            copied = (field, field.Version);
            field.Bind(material);
            kit.Fit(ref texture, field.Mosaic.Width, field.Mosaic.Height, Texels.Half4, smooth: true, target: true);
            kit.Graphics.Fill(texture, material);
            return texture;
        }
    }
}
