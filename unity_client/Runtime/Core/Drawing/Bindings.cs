using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>Gives the model's geometry to the uniforms of Drawing.hlsl.</summary>
    static class Bindings
    {
        public static void Bind(in this Sheet sheet, IMaterial material)
        {
            material.Set("u_corner", new Vector4(sheet.Corner, 0));
            material.Set("u_across", new Vector4(sheet.Across, 0));
            material.Set("u_up", new Vector4(sheet.Up, 0));
        }

        public static void Bind(this Wind wind, IMaterial material)
        {
            wind.Box.Sheet.Bind(material);
            material.Set("u_deep", new Vector4(wind.Stream.IsVolume ? wind.Box.Deep : default, 0));
        }
    }
}
