using System;
using System.Collections.Generic;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>Where a mouse holds a pointer (docs/layers.md, and "Aiming with a mouse" in docs/scenery.md).</summary>
    sealed class MouseAim
    {
        const float StandoffStep = 1.1f, FarthestMiss = 1.5f, LongestArm = 1.2f;
        static readonly Vector3 RidersHand = new Vector3(0.25f, -0.4f, 0);

        readonly Dictionary<string, float> standoffs = new Dictionary<string, float>();
        Vector3 lastHit;
        float lastDistance;

        public void Reset(Viewpoint view) =>
            (lastHit, lastDistance) = (view.Target, Vector3.Distance(view.Eye, view.Target));

        /// <summary>A notch away from the user takes the tool nearer to what it aims at.</summary>
        public void Scroll(Control tool, int notches) =>
            standoffs[tool.Id] = Limit(tool, Standoff(tool) * MathF.Pow(StandoffStep, -notches));

        /// <summary>The tool's tip and direction, given the ray through the cursor.</summary>
        public Beam Hold(Scene scene, Control tool, in Beam ray, FlatCamera camera)
        {
            float distance = Cast(scene, tool, ray);
            if (float.IsFinite(distance)) (lastHit, lastDistance) = (ray.At(distance), distance);
            else distance = tool.Standoffs == null ? lastDistance : ToLevelOfLastHit(ray);
            if (!camera.Riding) return new Beam(ray.At(distance - Standoff(tool)), ray.Direction);

            Vector3 hand = camera.Pose.Place(RidersHand), span = ray.At(distance) - hand;
            float arm = span.Length() - Standoff(tool);
            if (tool.Standoffs != null) arm = Math.Max(tool.Length, Math.Min(arm, LongestArm));
            return new Beam(hand + arm * Vector3.Normalize(span), span);
        }

        float Standoff(Control tool) =>
            Limit(tool, standoffs.TryGetValue(tool.Id, out float set) ? set : tool.Standoff);

        static float Limit(Control tool, float standoff) =>
            tool.Standoffs is Vector2 range ? Math.Max(range.X, Math.Min(range.Y, standoff)) : tool.Standoff;

        float ToLevelOfLastHit(in Beam ray)
        {
            float distance = (lastHit.Y - ray.Origin.Y) / ray.Direction.Y;
            float farthest = FarthestMiss * Vector3.Distance(lastHit, ray.Origin);
            return distance > 0 ? Math.Min(distance, farthest) : farthest;
        }

        static float Cast(Scene scene, Control tool, in Beam ray)
        {
            float nearest = float.PositiveInfinity;
            foreach (string id in tool.Surfaces)
            {
                Layer layer = scene.FindLayer(id);
                if (layer == null || layer.Hidden) continue;
                if (layer is MeshLayer mesh && mesh.Mount == "") nearest = Math.Min(nearest, mesh.Surface.Cast(ray));
                else if (layer is SliceLayer slice) nearest = Math.Min(nearest, slice.Cast(ray));
            }
            return nearest;
        }
    }
}
